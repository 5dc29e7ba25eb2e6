//! Placing a dependency graph: each task stands to the right of all that it waits for.
//!
//! Every connected group gets a band of its own. An edge that skips columns takes a thin lane in
//! each, so that it never runs through a box, and a column is ordered by its neighbours' heights,
//! which keeps crossings few.

use std::collections::BTreeMap;

use petgraph::unionfind::UnionFind;

pub const WIDTH: i32 = 184;
pub const HEIGHT: i32 = 70;
const COLUMN: i32 = WIDTH + 52;
const GAP: i32 = 18;
const BAND_GAP: i32 = 28;
/// Lanes stop at this number, and further edges go straight.
const MOST_LANES: usize = 2000;

/// For each node, the places of those that it waits for.
pub type Edges = [Vec<usize>];

#[derive(Debug, Default)]
pub struct Picture {
    pub width: i32,
    pub height: i32,
    /// Each node's top left corner.
    pub corners: Vec<(i32, i32)>,
    pub arrows: Vec<Arrow>,
}

#[derive(Debug)]
pub struct Arrow {
    pub from: usize,
    /// An SVG path.
    pub path: String,
    /// It closes a cycle.
    pub is_backward: bool,
}

/// Each node's column. In a cycle, the edge that the search meets last is passed over.
pub fn depths(after: &Edges) -> Vec<usize> {
    let (mut depths, mut is_met) = (vec![None; after.len()], vec![false; after.len()]);
    let mut stack: Vec<_> = (0..after.len()).rev().map(|node| (node, false)).collect();
    while let Some((node, is_explored)) = stack.pop() {
        if is_explored {
            let deepest = after[node].iter().filter_map(|earlier| depths[*earlier]).max();
            depths[node] = Some(deepest.map_or(0, |depth: usize| depth + 1));
        } else if !std::mem::replace(&mut is_met[node], true) {
            stack.push((node, true));
            stack.extend(after[node].iter().map(|earlier| (*earlier, false)));
        }
    }
    depths.into_iter().map(Option::unwrap_or_default).collect()
}

/// The connected groups, in the order of their first nodes.
pub fn groups(after: &Edges) -> Vec<Vec<usize>> {
    let mut sets = UnionFind::<usize>::new(after.len());
    for (node, earlier) in after.iter().enumerate() {
        earlier.iter().for_each(|earlier| _ = sets.union(node, *earlier));
    }
    let mut groups = BTreeMap::<usize, Vec<usize>>::new();
    (0..after.len()).for_each(|node| groups.entry(sets.find_mut(node)).or_default().push(node));
    let mut groups: Vec<_> = groups.into_values().collect();
    groups.sort();
    groups
}

/// A node's box, or an edge's lane.
struct Spot {
    column: usize,
    height: i32,
    middle: i32,
    /// The spots to its left that lead here.
    sources: Vec<usize>,
}

pub fn draw(after: &Edges) -> Picture {
    let node = |column| Spot { column, height: HEIGHT, middle: 0, sources: Vec::new() };
    let mut spots: Vec<_> = depths(after).into_iter().map(node).collect();
    let (mut picture, mut top) = (Picture::default(), 0);
    for mut members in groups(after) {
        let mut routes = Vec::new();
        for to in members.clone() {
            for from in &after[to] {
                let route = route(&mut spots, *from, to);
                members.extend(route.iter().filter(|spot| **spot >= after.len()));
                routes.push((*from, to, route));
            }
        }
        picture.height = stack(&mut spots, &members, top);
        top = picture.height + BAND_GAP;
        picture.arrows.extend(routes.into_iter().map(|(from, to, route)| {
            let is_backward = spots[from].column >= spots[to].column;
            Arrow { from, path: path(&spots, &route), is_backward }
        }));
    }
    let corner = |spot: &Spot| (left(spot), spot.middle - HEIGHT / 2);
    picture.corners = spots.iter().take(after.len()).map(corner).collect();
    picture.width = picture.corners.iter().map(|(x, _)| x + WIDTH).max().unwrap_or(0);
    picture
}

fn left(spot: &Spot) -> i32 {
    spot.column as i32 * COLUMN
}

/// The spots that an edge passes, its ends included.
fn route(spots: &mut Vec<Spot>, from: usize, to: usize) -> Vec<usize> {
    let (first, last) = (spots[from].column, spots[to].column);
    let (mut route, mut previous) = (vec![from], from);
    let has_room = spots.len() < MOST_LANES;
    for column in (first + 1..last).filter(|_| has_room) {
        spots.push(Spot { column, height: 0, middle: 0, sources: vec![previous] });
        previous = spots.len() - 1;
        route.push(previous);
    }
    spots[to].sources.extend((first < last).then_some(previous));
    route.push(to);
    route
}

/// Sets the heights of one group's spots, from `top` down, and gives the group's bottom.
fn stack(spots: &mut [Spot], members: &[usize], top: i32) -> i32 {
    let mut columns = BTreeMap::<usize, Vec<usize>>::new();
    members.iter().for_each(|spot| columns.entry(spots[*spot].column).or_default().push(*spot));
    for column in columns.into_values() {
        let wish = |spot: usize| {
            let sources = &spots[spot].sources;
            let sum: i32 = sources.iter().map(|source| spots[*source].middle).sum();
            (sum.checked_div(sources.len() as i32).unwrap_or(0), spot)
        };
        let mut wishes: Vec<_> = column.into_iter().map(wish).collect();
        wishes.sort_unstable();
        let (mut floor, mut pushed) = (i32::MIN / 2, 0);
        for (wish, spot) in &wishes {
            let spot = &mut spots[*spot];
            spot.middle = (*wish).max(floor + spot.height / 2);
            (floor, pushed) = (spot.middle + spot.height / 2 + GAP, pushed + spot.middle - wish);
        }
        // Crowding pushed spots only downwards; this centres them again.
        wishes.iter().for_each(|(_, spot)| spots[*spot].middle -= pushed / wishes.len() as i32);
    }
    let highest = members.iter().map(|it| spots[*it].middle - spots[*it].height / 2).min();
    members.iter().for_each(|spot| spots[*spot].middle += top - highest.unwrap_or(0));
    members.iter().map(|it| spots[*it].middle + spots[*it].height / 2).max().unwrap_or(top)
}

fn path(spots: &[Spot], route: &[usize]) -> String {
    let steps = route.iter().zip(route.iter().skip(1)).enumerate();
    let step = |(count, (from, to)): (usize, (&usize, &usize))| {
        let (from, to, bend) = (&spots[*from], &spots[*to], (COLUMN - WIDTH) / 2);
        let (x, y, end_x, end_y) = (left(from) + WIDTH, from.middle, left(to), to.middle);
        let start = if count == 0 { 'M' } else { 'L' };
        // An edge that runs backwards arcs below the boxes.
        let sag = if end_x < x { HEIGHT } else { 0 };
        let (out, back) = (x + bend + sag, end_x - bend - sag);
        format!("{start}{x} {y}C{out} {} {back} {} {end_x} {end_y}", y + sag, end_y + sag)
    };
    steps.map(step).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_cycle_has_one_backward_arrow_and_a_long_chain_needs_no_deep_stack() {
        let picture = draw(&[vec![2], vec![0], vec![1]]);
        assert_eq!(picture.arrows.iter().filter(|arrow| arrow.is_backward).count(), 1);
        let chain: Vec<_> = (1..100_000).map(|next| vec![next]).chain([vec![]]).collect();
        assert_eq!(depths(&chain)[0], 99_999);
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn boxes_keep_apart_and_arrows_point_right(pairs in prop::collection::vec((0..12usize, 0..12usize), 0..25)) {
            let mut after = vec![Vec::new(); 12];
            pairs.iter().filter(|(a, b)| a != b).for_each(|(a, b)| after[*a.min(b)].push(*a.max(b)));
            let Picture { width, height, corners, arrows } = draw(&after);
            prop_assert_eq!(arrows.len(), after.concat().len());
            for (place, (x, y)) in corners.iter().enumerate() {
                prop_assert!(after[place].iter().all(|earlier| corners[*earlier].0 + WIDTH < *x));
                prop_assert!(*x >= 0 && *y >= 0 && x + WIDTH <= width && y + HEIGHT <= height);
                prop_assert!(corners[..place].iter().all(|it| it.0 != *x || (it.1 - y).abs() >= HEIGHT));
            }
        }
    }
}
