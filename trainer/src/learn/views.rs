//! Each view's error: the distance from the baseline's nearest shape, or the length of an excess.

use std::ops::Range;

use anyhow::Result;
use fastrand::Rng;
use hostgraph::{Form, Inputs, VIEWS, View};

use crate::sample::Example;
use crate::tensor::{Array, Reduction, Tensor, Unary};

const PROTOTYPES: usize = 256;
const CANDIDATES: usize = 60_000;
/// A feature that hardly varied must not be blown up.
const LEAST_DEVIATION: f32 = 0.5;
/// Added to a squared distance, which keeps its root from magnifying rounding errors.
const BLUR: f32 = 0.04;

pub struct Views {
    shapes: Vec<Shapes>,
    /// With each one's place in a row.
    excesses: Vec<(&'static View, Range<usize>)>,
}

struct Shapes {
    view: &'static View,
    place: Range<usize>,
    means: Vec<f32>,
    deviations: Vec<f32>,
    /// Standardised.
    prototypes: Vec<Vec<f32>>,
}

impl Views {
    pub fn learn(inputs: &Inputs, examples: &[Example], rng: &mut Rng) -> Self {
        let layout = inputs.layout();
        let rows = Vec::from_iter(
            rng.choose_multiple(examples, CANDIDATES)
                .into_iter()
                .map(|example| example.whole_row(inputs)),
        );
        let (mut views, mut end) =
            (Self { shapes: Vec::new(), excesses: Vec::new() }, layout.views.start);
        for view in VIEWS {
            let is_used = |name| inputs.views.iter().any(|feature| feature.name == name);
            let place =
                end..end + view.features.iter().filter(|feature| is_used(feature.name)).count();
            end = place.end;
            match view.form {
                _ if place.is_empty() => {}
                Form::Shape => views.shapes.push(Shapes::learn(view, place, &rows, rng)),
                Form::Excess => views.excesses.push((view, place)),
            }
        }
        views
    }

    /// In the order of [`Self::errors`].
    pub fn used(&self) -> impl Iterator<Item = &'static View> {
        self.shapes
            .iter()
            .map(|shapes| shapes.view)
            .chain(self.excesses.iter().map(|(view, _)| *view))
    }

    /// Tensors whose last axes, joined, have one error for each view.
    pub fn errors<T: Tensor>(&self, features: &T) -> Result<Vec<T>> {
        let mut errors: Vec<_> =
            self.shapes.iter().map(|shapes| shapes.distance(features)).collect::<Result<_>>()?;
        if let (Some((_, first)), Some((_, last))) = (self.excesses.first(), self.excesses.last()) {
            // One product sums the squares of all of these views.
            let span = first.start..last.end;
            let belongs = span.clone().flat_map(|index| {
                self.excesses.iter().map(move |(_, place)| place.contains(&index).into())
            });
            let grouping =
                features.constant(&Array::new([span.len(), self.excesses.len()], belongs))?;
            let excesses = features.slice(span)?;
            errors.push(excesses.mul(&excesses)?.matmul(&grouping)?.unary(Unary::Sqrt)?);
        }
        Ok(errors)
    }
}

impl Shapes {
    fn learn(view: &'static View, place: Range<usize>, rows: &[Vec<f32>], rng: &mut Rng) -> Self {
        let mean_of = |value: &dyn Fn(&Vec<f32>) -> f32| {
            (rows.iter().map(|row| f64::from(value(row))).sum::<f64>() / rows.len() as f64) as f32
        };
        let means = Vec::from_iter(place.clone().map(|index| mean_of(&|row| row[index])));
        let variances = place
            .clone()
            .zip(&means)
            .map(|(index, mean)| mean_of(&|row| (row[index] - mean).powi(2)));
        let deviations =
            Vec::from_iter(variances.map(|variance| variance.sqrt().max(LEAST_DEVIATION)));
        let standardise = |row: &Vec<f32>| {
            itertools::izip!(&row[place.clone()], &means, &deviations)
                .map(|(value, mean, deviation)| (value - mean) / deviation)
                .collect()
        };
        let prototypes = spread_out(&Vec::from_iter(rows.iter().map(standardise)), rng);
        Self { view, place, means, deviations, prototypes }
    }

    /// ‖x − p‖² is ‖x‖² − (2x·p − ‖p‖²), so one matrix product finds the nearest p.
    fn distance<T: Tensor>(&self, features: &T) -> Result<T> {
        let (width, count) = (self.place.len(), self.prototypes.len());
        let constant = |shape: &[usize], values: &mut dyn Iterator<Item = f32>| {
            features.constant(&Array::new(shape, values))
        };
        let centred = features
            .slice(self.place.clone())?
            .sub(&constant(&[width], &mut self.means.iter().copied())?)?;
        let point = centred.mul(&constant(
            &[width],
            &mut self.deviations.iter().map(|deviation| deviation.recip()),
        )?)?;
        let mut doubled = (0..width)
            .flat_map(|axis| self.prototypes.iter().map(move |prototype| 2.0 * prototype[axis]));
        let mut lengths =
            self.prototypes.iter().map(|prototype| -squared_distance(prototype, &vec![0.0; width]));
        let closeness = point
            .matmul(&constant(&[width, count], &mut doubled)?)?
            .add(&constant(&[count], &mut lengths)?)?;
        point
            .sum_of_squares()?
            .sub(&closeness.reduce(Reduction::Max)?)?
            .relu()?
            .shift(BLUR)?
            .unary(Unary::Sqrt)
    }
}

/// The seeding of k-means++: each point is picked with a chance that grows with its squared
/// distance from those picked before.
fn spread_out(points: &[Vec<f32>], rng: &mut Rng) -> Vec<Vec<f32>> {
    let (mut picked, mut distances) = (Vec::new(), vec![f32::MAX; points.len()]);
    let mut next = rng.choice(points);
    while let Some(point) = next.filter(|_| picked.len() < PROTOTYPES) {
        picked.push(point.clone());
        distances
            .iter_mut()
            .zip(points)
            .for_each(|(least, other)| *least = least.min(squared_distance(point, other)));
        let mut left = rng.f64() * distances.iter().copied().map(f64::from).sum::<f64>();
        let is_hit = |&distance: &f32| {
            left -= f64::from(distance);
            left < 0.0
        };
        next = distances.iter().position(is_hit).map(|index| &points[index]);
    }
    picked
}

fn squared_distance(one: &[f32], other: &[f32]) -> f32 {
    one.iter().zip(other).map(|(one, other)| (one - other).powi(2)).sum()
}
