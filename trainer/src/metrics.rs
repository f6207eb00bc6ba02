//! How well scores tell attacks from benign flows. Tied scores always enter together.

/// A score, and whether the flow was an attack.
pub type Judged = (f32, bool);

/// For each distinct score from the highest down: the score, and the attacks and the flows at or
/// above it.
fn cuts(flows: &mut [Judged]) -> Vec<(f32, f64, f64)> {
    flows.sort_unstable_by(|one, other| other.0.total_cmp(&one.0));
    let (mut attacks, mut seen) = (0, 0);
    let cut = |tie: &[Judged]| {
        attacks += tie.iter().filter(|(_, is_attack)| *is_attack).count();
        seen += tie.len();
        (tie[0].0, attacks as f64, seen as f64)
    };
    flows.chunk_by(|one, other| one.0 == other.0).map(cut).collect()
}

/// The area under the precision-recall curve, as average precision.
pub fn pr_auc(flows: &mut [Judged]) -> f64 {
    let (mut area, mut before) = (0.0, 0.0);
    for (_, attacks, seen) in cuts(flows) {
        area += (attacks - before) * attacks / seen;
        before = attacks;
    }
    area / before.max(1.0)
}

/// The threshold with the best mean of both classes' F1, and that mean.
pub fn best_macro_f1(flows: &mut [Judged]) -> Option<(f32, f64)> {
    let cuts = cuts(flows);
    let &(_, all_attacks, all) = cuts.last()?;
    let between = |&[(above, caught, flagged), (below, ..)]: &[(f32, f64, f64); 2]| {
        let cleared = all - flagged - (all_attacks - caught);
        (
            above.midpoint(below),
            caught / (flagged + all_attacks) + cleared / (2.0 * all - flagged - all_attacks),
        )
    };
    cuts.array_windows().map(between).max_by(|one, other| one.1.total_cmp(&other.1))
}

#[cfg(test)]
mod tests {
    use super::*;

    const FLOWS: [Judged; 6] =
        [(0.1, false), (0.9, true), (0.5, false), (0.5, true), (0.3, true), (0.2, false)];

    #[test]
    fn ties_enter_the_curve_together() {
        let expected = (1.0 + 2.0 / 3.0 + 3.0 / 4.0) / 3.0;
        assert!((pr_auc(&mut FLOWS.clone()) - expected).abs() < 1e-12);
    }

    #[test]
    fn the_best_threshold_lies_between_two_scores() {
        let (threshold, f1) = best_macro_f1(&mut FLOWS.clone()).unwrap();
        assert_eq!(threshold, 0.25);
        assert!((f1 - (6.0 / 7.0 + 4.0 / 5.0) / 2.0).abs() < 1e-12);
    }
}
