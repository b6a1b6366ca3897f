use crate::testing::{Device, time};
use crate::{Key, Link, NewLink, Unlink, Viewpoint};

fn link(device: &Device, from: &Key, to: &Key, since: &str) -> Link {
    device
        .link(&NewLink {
            valid_from: Some(time(since)),
            ..NewLink::new(from.as_str(), to.as_str())
        })
        .unwrap()
}

fn memories<const N: usize>(device: &Device) -> [Key; N] {
    std::array::from_fn(|number| device.add(&format!("memory {number}")))
}

fn reached(device: &Device, key: &Key, radius: usize) -> Vec<(Key, usize)> {
    let graph = device.subgraph(key.as_str(), radius, &Viewpoint::default()).unwrap();
    graph.nodes.into_iter().map(|node| (node.memory.key, node.distance)).collect()
}

#[test]
fn a_link_is_true_from_its_start_until_just_before_its_end_and_known_from_when_it_was_told() {
    let device = Device::new(1);
    let [a, b] = memories(&device);
    device.clock.set("2025-02-10");
    let made = link(&device, &a, &b, "2025-02-01");
    device.clock.set("2025-09-01");
    device.unlink(&Unlink::Id(made.id.to_string()), Some(time("2025-06-01"))).unwrap();

    let holds = |as_of, known_at: Option<&str>| {
        !device.query_as_of(b.as_str(), time(as_of), known_at.map(time)).unwrap().is_empty()
    };
    let instants =
        ["2025-01-31T23:59:59.999999Z", "2025-02-01", "2025-05-31T23:59:59.999999Z", "2025-06-01"];
    assert_eq!(instants.map(|as_of| holds(as_of, None)), [false, true, true, false]);
    assert_eq!(
        ["2025-02-05", "2025-08-01", "2025-09-02"].map(|it| holds("2025-07-01", Some(it))),
        [false, true, false]
    );

    let changed = |since| {
        device.what_changed(time(since)).map(|it| (it.created.len(), it.invalidated.len())).unwrap()
    };
    assert_eq!(["2025-02-10", "2025-02-11", "2025-09-02"].map(changed), [(1, 1), (0, 1), (0, 0)]);
}

#[test]
fn linking_twice_is_one_link_but_an_ended_link_can_be_made_again() {
    let device = Device::new(1);
    let [a, b] = memories(&device);
    let new = NewLink::new(a.as_str(), b.as_str());
    let first = device.link(&new).unwrap();
    let again = device.link(&NewLink { strength: Some(0.9), ..new.clone() }).unwrap();
    assert_eq!((&again.id, again.strength), (&first.id, 0.9));

    let backwards = Unlink::Between { from: b.to_string(), to: a.to_string(), link_type: None };
    device.unlink(&backwards, None).unwrap();
    assert!(device.unlink(&backwards, None).is_err());
    assert_ne!(device.link(&new).unwrap().id, first.id);
    let ends = Vec::from_iter(
        device.relationship_history(a.as_str()).unwrap().iter().map(|it| it.valid_until.is_some()),
    );
    assert_eq!(ends, [true, false]);
}

#[test]
fn walks_are_safe_on_cycles_and_find_the_shortest_way() {
    let device = Device::new(1);
    let ring: [Key; 5] = memories(&device);
    for (from, to) in ring.iter().zip(ring.iter().cycle().skip(1)) {
        link(&device, from, to, "2025-01-01");
    }
    let distances =
        Vec::from_iter(reached(&device, &ring[0], usize::MAX).into_iter().map(|(_, it)| it));
    assert_eq!(distances, [0, 1, 1, 2, 2]);

    let way = |depth| {
        device.path(ring[0].as_str(), ring[3].as_str(), depth, &Viewpoint::default()).unwrap()
    };
    let keys = Vec::from_iter(way(2).unwrap().nodes.into_iter().map(|node| node.memory.key));
    assert_eq!((keys, way(1)), ([0, 4, 3].map(|it| ring[it].clone()).into(), None));
}

#[test]
fn a_walk_from_a_hub_is_bounded_and_says_so() {
    let device = Device::new(1);
    let [hub, spokes @ ..] = memories::<520>(&device);
    spokes.iter().for_each(|spoke| drop(link(&device, &hub, spoke, "2025-01-01")));
    let graph = device.subgraph(spokes[0].as_str(), 2, &Viewpoint::default()).unwrap();
    assert_eq!((graph.nodes.len(), graph.links.len(), graph.truncated), (500, 499, true));
}

#[test]
fn links_leave_with_a_deleted_end_come_back_with_it_and_pass_to_a_successor() {
    let device = Device::new(1);
    let [a, b, c] = memories(&device);
    link(&device, &a, &b, "2025-01-01");
    link(&device, &b, &c, "2025-01-01");
    device.delete(&[b.as_str()]).unwrap();
    assert_eq!(
        (reached(&device, &a, 2).len(), device.relationship_history(a.as_str()).unwrap().len()),
        (1, 0)
    );
    device.restore(&[b.as_str()]).unwrap();

    let successor = device.edit(&c, |it| it.content = Some("rewritten".into())).key;
    assert_eq!(reached(&device, &successor, 1), [(successor.clone(), 0), (b, 1)]);
}
