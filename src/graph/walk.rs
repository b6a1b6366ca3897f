//! Breadth-first walks. They follow links both ways, and visit each memory once.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};

use super::{Graph, Node, Subgraph, Viewpoint};
use crate::Result;
use crate::model::{Key, Link, Memory, Time};

/// A hub would otherwise bring in the whole replica. Its strongest links are followed first.
const MAX_NODES: usize = 500;

impl Graph<'_> {
    pub(crate) fn neighbourhood(
        &mut self,
        start: Memory,
        radius: usize,
        viewpoint: &Viewpoint,
        now: Time,
    ) -> Result<Subgraph> {
        let mut reached = HashSet::from([start.key.clone()]);
        let mut graph =
            Subgraph { nodes: vec![Node { memory: start, distance: 0 }], ..<_>::default() };
        let mut links = BTreeMap::new();
        let mut next = 0;
        while let Some(node) = graph.nodes.get(next) {
            let (key, distance) = (node.memory.key.clone(), node.distance + 1);
            next += 1;
            for link in strongest_first(self.links_seen(&key, viewpoint, now)?) {
                let other = link.other_end(&key);
                if !reached.contains(other) && distance <= radius {
                    if graph.nodes.len() == MAX_NODES {
                        graph.truncated = true;
                    } else if let Some(memory) = self.db.memory(other)? {
                        reached.insert(other.clone());
                        graph.nodes.push(Node { memory, distance });
                    }
                }
                if reached.contains(other) {
                    links.insert((link.id.clone(), link.from.clone(), link.to.clone()), link);
                }
            }
        }
        graph.links = links.into_values().collect();
        Ok(graph)
    }

    /// The memories and links along a shortest way, in order, if there is one within `max_depth`.
    pub(crate) fn shortest_path(
        &mut self,
        (from, to): (&Key, &Key),
        max_depth: usize,
        viewpoint: &Viewpoint,
        now: Time,
    ) -> Result<Option<Subgraph>> {
        // Walking from the goal leaves each memory with the link that leads toward it.
        let mut toward_goal: HashMap<Key, Option<Link>> = HashMap::from([(to.clone(), None)]);
        let mut waiting = VecDeque::from([(to.clone(), 0)]);
        while !toward_goal.contains_key(from) {
            let Some((key, depth)) = waiting.pop_front().filter(|(_, depth)| *depth < max_depth)
            else {
                return Ok(None);
            };
            for link in strongest_first(self.links_seen(&key, viewpoint, now)?) {
                let other = link.other_end(&key).clone();
                if !toward_goal.contains_key(&other) && self.db.memory_id(&other)?.is_some() {
                    waiting.push_back((other.clone(), depth + 1));
                    toward_goal.insert(other, Some(link));
                }
            }
        }
        let (mut path, mut at) = (Subgraph::default(), Some(from.clone()));
        while let Some(key) = at {
            let distance = path.links.len();
            path.nodes.extend(self.db.memory(&key)?.map(|memory| Node { memory, distance }));
            let link = toward_goal.remove(&key).flatten();
            at = link.as_ref().map(|link| link.other_end(&key).clone());
            path.links.extend(link);
        }
        Ok(Some(path))
    }
}

fn strongest_first(mut links: Vec<Link>) -> Vec<Link> {
    links.sort_by(|a, b| b.strength.total_cmp(&a.strength));
    links
}
