//! Writes equations on one line, as in `(a+1)/2` and `x^2`. Elements have Word's names, into which
//! those of MathML are translated.

/// The open elements of an equation.
#[derive(Default)]
pub(super) struct Math(Vec<Part>);

#[derive(Default)]
struct Part {
    name: String,
    /// What its place among its siblings makes of it, in MathML.
    role: Option<&'static str>,
    children: usize,
    /// Where its text starts.
    start: usize,
    /// A pair of brackets, or the sign of a sum or an integral.
    signs: (Option<String>, Option<String>),
    operands: usize,
}

impl Math {
    pub(super) fn is_open(&self) -> bool {
        !self.0.is_empty()
    }

    /// The equation's letters are added to `text` like any others. `value` is the element's own.
    pub(super) fn open(&mut self, name: &str, value: Option<String>, text: &mut String) {
        let place = self.0.last_mut().map(|parent| {
            parent.children += 1;
            (&*parent.name, parent.children)
        });
        let role = match place {
            Some(("mfrac", 1)) => Some("num"),
            Some(("mfrac", 2)) => Some("den"),
            Some(("msup" | "mover", 2) | ("msubsup" | "munderover", 3)) => Some("sup"),
            Some(("msub" | "munder" | "msubsup" | "munderover", 2)) => Some("sub"),
            Some(("mroot", 2)) => Some("deg"),
            _ => None,
        };
        // A sign is given within the properties of its element.
        match (name, self.0.iter_mut().nth_back(1)) {
            ("begChr" | "chr", Some(owner)) => owner.signs.0 = value,
            ("endChr", Some(owner)) => owner.signs.1 = value,
            // Or else two and three quarters would read as 23/4.
            ("f" | "mfrac", _) if text.ends_with(char::is_alphanumeric) => text.push(' '),
            _ => {}
        }
        self.0.push(Part { name: name.into(), role, start: text.len(), ..Part::default() });
    }

    pub(super) fn close(&mut self, text: &mut String) {
        let Some(part) = self.0.pop() else { return };
        self.mark(&part.name, &part, text);
        part.role.into_iter().for_each(|role| self.mark(role, &part, text));
    }

    fn mark(&mut self, name: &str, part: &Part, text: &mut String) {
        let (start, (opening, closing)) = (part.start, part.signs.clone());
        let Some(inner) = text.get(start..).filter(|inner| !inner.is_empty()) else { return };
        let (parent, is_first) = self.0.last_mut().map_or(("", true), |parent| {
            parent.operands += usize::from(matches!(name, "e" | "mr"));
            (&*parent.name, parent.operands == 1)
        });
        let is_grouped = || !inner.chars().all(|it| it.is_alphanumeric() || it == '.');
        let group =
            |sign: &str| if is_grouped() { (format!("{sign}("), ")") } else { (sign.into(), "") };
        let (before, after) = match (name, parent) {
            ("num", _) => group(""),
            ("den", _) => group("/"),
            ("sup", _) => group("^"),
            ("sub" | "lim", _) => group("_"),
            ("deg", _) => ("[".into(), "]"),
            ("rad" | "mroot", _) => ("√".into(), ""),
            ("msqrt", _) => ("√(".into(), ")"),
            ("mtd", _) => (String::new(), " "),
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
