//! Writes Word's equations on one line, as in `(a+1)/2` and `x^2`.

use super::xml::{Node, attribute};

/// The open elements of an equation.
#[derive(Default)]
pub(super) struct Math(Vec<Part>);

struct Part {
    name: String,
    /// Where its text starts.
    start: usize,
    /// A pair of brackets, or the sign of a sum or an integral.
    signs: (Option<String>, Option<String>),
    operands: usize,
}

impl Math {
    /// The equation's letters are added to `text` like any others.
    pub(super) fn visit(&mut self, node: &Node<'_>, text: &mut String) {
        match *node {
            Node::Open(name, tag) if name == "oMath" || !self.0.is_empty() => {
                // A sign is given within the properties of its element.
                match (name, self.0.iter_mut().nth_back(1)) {
                    ("begChr" | "chr", Some(owner)) => owner.signs.0 = attribute(tag, "val"),
                    ("endChr", Some(owner)) => owner.signs.1 = attribute(tag, "val"),
                    // Or else two and three quarters would read as 23/4.
                    ("f", _) if text.ends_with(char::is_alphanumeric) => text.push(' '),
                    _ => {}
                }
                let (name, start) = (name.into(), text.len());
                self.0.push(Part { name, start, signs: (None, None), operands: 0 });
            }
            Node::Close(_) => self.close(text),
            _ => {}
        }
    }

    fn close(&mut self, text: &mut String) {
        let Some(Part { name, start, signs: (opening, closing), .. }) = self.0.pop() else {
            return;
        };
        let Some(inner) = text.get(start..).filter(|inner| !inner.is_empty()) else { return };
        let (parent, is_first) = self.0.last_mut().map_or(("", true), |parent| {
            parent.operands += usize::from(matches!(&*name, "e" | "mr"));
            (&*parent.name, parent.operands == 1)
        });
        let is_grouped = || !inner.chars().all(|it| it.is_alphanumeric() || it == '.');
        let group =
            |sign: &str| if is_grouped() { (format!("{sign}("), ")") } else { (sign.into(), "") };
        let (before, after) = match (&*name, parent) {
            ("num", _) => group(""),
            ("den", _) => group("/"),
            ("sup", _) => group("^"),
            ("sub" | "lim", _) => group("_"),
            ("deg", _) => ("[".into(), "]"),
            ("rad", _) => ("√".into(), ""),
            ("e", "rad") => ("(".into(), ")"),
            ("d", _) => (opening.unwrap_or("(".into()), closing.as_deref().unwrap_or(")")),
            ("nary", _) => (opening.unwrap_or("∫".into()), ""),
            ("e", "nary" | "func") => (" ".into(), ""),
            ("e", "d" | "mr") if !is_first => (", ".into(), ""),
            ("e", "eqArr") | ("mr", _) if !is_first => ("; ".into(), ""),
            _ => return,
        };
        text.insert_str(start, &before);
        text.push_str(after);
    }
}
