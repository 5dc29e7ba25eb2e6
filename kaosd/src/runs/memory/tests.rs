use jiff::SignedDuration;

use super::*;

/// An agent, and a clock that starts at noon.
struct Scene {
    memory: AgentMemory,
    now: ZonedDateTime,
}

impl Scene {
    fn new() -> Self {
        let now = "2027-01-04T12:00+01:00[+01:00]".parse().unwrap();
        Self { memory: AgentMemory::default(), now }
    }

    fn after(&self, hours: i64) -> Timestamp {
        self.now.timestamp() + SignedDuration::from_hours(hours)
    }

    /// Gives the seconds for which the agent is then held, if the hold has an end.
    fn end(&mut self, ending: Ending, quota: Option<Quota>) -> Option<i64> {
        let account = Account { quota, ..Account::bare(ending) };
        self.memory.learn(&account, &Budget::default(), &self.now);
        Some(self.now.timestamp().duration_until(self.memory.hold.as_ref()?.until()?).as_secs())
    }

    /// Each wait, and whether a person hears of it, as one turn after another ends so.
    fn repeat(&mut self, ending: &Ending, times: usize) -> (Vec<i64>, Vec<bool>) {
        let turn = |_| {
            self.memory.hold = None;
            (self.end(ending.clone(), None).unwrap(), self.memory.is_news())
        };
        (0..times).map(turn).unzip()
    }

    fn week(&self, at_first: f64, utilization: f64, resets_in_hours: i64) -> Option<Quota> {
        let resets_at = Some(self.after(resets_in_hours));
        Some(Quota { window: "seven_day".into(), utilization, at_first, resets_at, overage: false })
    }
}

const UNTIL_MIDNIGHT: Option<i64> = Some(12 * 3600);

fn overload() -> Ending {
    Ending::Transient("529".into())
}

#[test]
fn overload_backs_off_up_to_a_cap_and_is_told_once_when_hope_runs_out() {
    let mut scene = Scene::new();
    let (waits, told) = scene.repeat(&overload(), 40);
    assert_eq!((&waits[..3], waits[39]), (&[5, 10, 20][..], 1800));
    assert!(told[7] && told.iter().filter(|told| **told).count() == 1);
    assert!(!scene.memory.is_hopeful());

    scene.end(Ending::Finished, None);
    assert_eq!(scene.repeat(&overload(), 1).0, [5]);
    assert!(scene.memory.is_hopeful());
}

#[test]
fn a_limit_with_no_reset_time_backs_off_and_is_told_once() {
    let mut scene = Scene::new();
    scene.repeat(&overload(), 2);
    let (waits, told) = scene.repeat(&Ending::UsageLimit { resets_at: None }, 3);
    assert_eq!((waits, told), (vec![60, 120, 240], vec![true, false, false]));
}

#[test]
fn a_limit_holds_until_its_reset_and_one_in_the_past_does_not_spin() {
    let mut scene = Scene::new();
    assert_eq!(
        scene.end(Ending::UsageLimit { resets_at: Some(scene.after(3)) }, None),
        Some(10_800)
    );
    let (waits, told) = scene.repeat(&Ending::UsageLimit { resets_at: Some(scene.after(0)) }, 2);
    assert_eq!((waits, told), (vec![10, 20], vec![false, false]));
}

#[test]
fn turns_that_ran_together_count_once_and_the_longest_hold_stands() {
    let mut scene = Scene::new();
    assert_eq!([(); 3].map(|()| scene.end(overload(), None)), [Some(5); 3]);
    assert_eq!(
        [(); 2].map(|()| scene.end(Ending::UsageLimit { resets_at: None }, None)),
        [Some(60); 2]
    );
    assert_eq!(scene.end(Ending::Finished, None), Some(60));
    scene.end(Ending::NeedsMending { reason: "logged out".into(), remedy: "log in".into() }, None);
    scene.end(Ending::UsageLimit { resets_at: Some(scene.after(1)) }, None);
    assert_eq!(scene.memory.hold.unwrap().reason(), "logged out; log in");
}

#[test]
fn a_day_may_use_its_share_of_the_week_whatever_was_used_before() {
    let mut scene = Scene::new();
    assert_eq!(scene.end(Ending::Finished, scene.week(0.3, 0.6, 99)), None);
    // A turn that ran beside it brings an older reading, which is no new week.
    assert_eq!(scene.end(Ending::Finished, scene.week(0.3, 0.55, 99)), None);
    assert_eq!(scene.end(overload(), scene.week(0.7, 0.8, 99)), UNTIL_MIDNIGHT);

    (scene.memory.hold, scene.now) = (None, scene.now.tomorrow().unwrap());
    assert_eq!(scene.end(Ending::Finished, scene.week(0.8, 0.9, 75)), None);
}

#[test]
fn the_share_runs_on_when_the_week_renews_and_ignores_the_short_window() {
    let mut scene = Scene::new();
    let short = scene.week(0.0, 0.9, 2).map(|quota| Quota { window: "five_hour".into(), ..quota });
    for quota in [short, scene.week(0.7, 1.0, 1), scene.week(0.0, 0.1, 169)] {
        assert_eq!(scene.end(Ending::Finished, quota), None);
    }
    assert_eq!(scene.end(Ending::Finished, scene.week(0.1, 0.2, 169)), UNTIL_MIDNIGHT);
}

#[test]
fn overage_holds_until_the_reset_or_else_until_a_person_acts() {
    for (hours, wait) in [(2, Some(7200)), (-1, None)] {
        let mut scene = Scene::new();
        let quota = scene.week(1.0, 1.0, hours).map(|quota| Quota { overage: true, ..quota });
        assert_eq!(scene.end(Ending::Finished, quota), wait);
        assert!(scene.memory.hold.unwrap().reason().contains("overage"));
    }
}
