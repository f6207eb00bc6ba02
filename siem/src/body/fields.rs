//! Chooses the fields for which a line has room.

/// The most needed first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Need {
    /// Together these fit in the smallest message, whatever they hold.
    Essential,
    Identity,
    Summary,
    Context,
    Evidence,
}

#[derive(Default)]
pub(super) struct Fields(Vec<(Need, Vec<String>)>);

impl Fields {
    /// One field, written out in each form that it may take, the fullest first.
    pub fn offer(&mut self, need: Need, forms: impl IntoIterator<Item = String>) {
        self.0.push((need, forms.into_iter().collect()));
    }

    /// Gives out the room by need, and keeps the order in which the fields were offered.
    pub fn join(self, separator: &str, room: usize) -> String {
        let mut by_need = Vec::from_iter(self.0.into_iter().enumerate());
        by_need.sort_by_key(|&(_, (need, _))| need);
        // The first field has no separator to pay for.
        let mut room = room.saturating_add(separator.len());
        let mut chosen = vec![None; by_need.len()];
        for (place, (_, forms)) in by_need {
            let cost = |form: &String| separator.len() + form.len();
            chosen[place] = forms.into_iter().find(|form| cost(form) <= room);
            room -= chosen[place].as_ref().map_or(0, cost);
        }
        Vec::from_iter(chosen.into_iter().flatten()).join(separator)
    }
}

/// A sentence, and ever shorter beginnings of it. None is longer than CEF lets a `msg` be.
pub(super) fn abridgements(sentence: &str) -> impl Iterator<Item = String> {
    [1000, 400, 200, 100, 50].into_iter().map(move |most| {
        let kept = &sentence[..sentence.floor_char_boundary(most)];
        if kept == sentence { kept.into() } else { format!("{kept}...") }
    })
}
