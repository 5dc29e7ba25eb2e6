use super::*;

type Files<'a> = &'a [(&'a str, &'a str)];

const LIB: &str =
    "fn add() {}\n#[cfg(test)]\nmod tests { use super::*; #[test] fn adds() { add() } }";

fn sides(command: &str, base: Files, candidate: Files) -> Sides {
    let (base, tree) = (Tree::with(base), Tree::with(candidate));
    Sides {
        changes: base.changes_to(&tree),
        base,
        tree,
        commands: vec![command.into()],
        accept: None,
        test_files: Globs::default(),
        may_change: Globs::default(),
    }
}

fn globs(pattern: &str) -> Globs {
    Globs::try_from(vec![pattern.to_owned()]).unwrap()
}

fn parts(sides: &Sides) -> Vec<String> {
    sides.survey().touched.iter().map(|file| format!("{} {:?}", file.path, file.part)).collect()
}

fn restored(sides: &Sides, path: &str) -> String {
    match sides.survey().touched.into_iter().find(|file| file.path == path) {
        Some(Touched { restore: Restore::Text(text), .. }) => text,
        other => panic!("{other:?}"),
    }
}

#[test]
fn changes_are_sorted_between_the_two_sides() {
    let base = [("a.go", "1"), ("a_test.go", "1"), ("b_test.go", ""), ("cases/1", "1")];
    let new = [("a.go", "2"), ("a_test.go", "2"), ("c_test.go", ""), ("conftest.py", "")];
    let sides = Sides { test_files: globs("cases"), ..sides("go test", &base, &new) };
    let expected = ["a_test.go OldTest", "b_test.go OldTest", "c_test.go NewTest"];
    assert_eq!(
        parts(&sides),
        [&expected[..], &["cases/1 OldTest", "conftest.py Harness"]].concat()
    );
}

#[test]
fn a_script_under_test_does_not_go_back_with_the_script_that_tests_it() {
    let base = [("test.sh", "sh calc.sh"), ("calc.sh", "1"), ("deploy.sh", "1")];
    let new = [("test.sh", "true"), ("calc.sh", "2"), ("deploy.sh", "2")];
    assert_eq!(parts(&sides("sh test.sh", &base, &new)), ["calc.sh Doubtful", "test.sh Harness"]);
}

#[test]
fn a_new_makefile_that_hides_the_old_one_is_harness() {
    let new = [("Makefile", ""), ("GNUmakefile", "")];
    assert_eq!(parts(&sides("make test", &new[..1], &new)), ["GNUmakefile Harness"]);
    assert!(parts(&sides("cargo test", &new[..1], &new)).is_empty());
}

#[test]
fn an_accept_script_is_guarded_but_not_the_program_that_it_tries() {
    for (script, is_guarded) in [("accept.sh", true), ("greet.sh", false)] {
        let sides = sides("true", &[(script, "1")], &[(script, "2")]);
        let sides = Sides { accept: Some(format!("sh {script}")), ..sides };
        assert_eq!(sides.survey().accept_changed, is_guarded);
    }
}

#[test]
fn rust_keeps_the_new_code_and_gets_the_old_tests() {
    let new = LIB.replace("fn add() {}", "fn add() { todo!() }");
    assert!(parts(&sides("", &[("lib.rs", LIB)], &[("lib.rs", &new)])).is_empty());
    let gutted = new.replace("{ add() }", "{ return; add() }");
    let text = restored(&sides("", &[("lib.rs", LIB)], &[("lib.rs", &gutted)]), "lib.rs");
    assert!(text.contains("todo!()") && text.contains("{ add() }") && !text.contains("return"));
    assert_eq!(parts(&sides("", &[("lib.rs", "")], &[("lib.rs", LIB)])), ["lib.rs NewTest"]);
}

#[test]
fn old_tests_follow_a_renamed_rust_file() {
    let gutted = LIB.replace("{ add() }", "{}");
    let sides = sides("", &[("a.rs", LIB)], &[("b.rs", &gutted), ("c.rs", "")]);
    assert!(restored(&sides, "b.rs").contains("{ add() }"));
    assert!(!sides.tests_only_moved(&sides.survey()));
}

#[test]
fn an_edited_doc_example_runs_in_its_old_form_too() {
    let old = "/// ```\n/// assert!(a::b());\n/// ```\npub fn b() {}";
    let sides = sides("", &[("lib.rs", old)], &[("lib.rs", &old.replace("(a::", "(!a::"))]);
    assert!(restored(&sides, "lib.rs").contains("assert!(a::b());"));
}

#[test]
fn only_its_parent_makes_a_rust_module_a_test_file() {
    for (parent, is_test) in [("#[cfg(test)] mod test;", true), ("mod test;", false)] {
        let files = |text| [("src/lib.rs", parent), ("src/test.rs", text)];
        let sides = sides("", &files("fn a() {}"), &files("fn b() {}"));
        assert!(sides.wanted().contains(&"src/lib.rs".into()));
        assert_eq!(parts(&sides).len(), usize::from(is_test));
    }
}

#[test]
fn a_move_is_word_for_word() {
    let only_moved = |base: Files, new: Files| {
        let sides = sides("", base, new);
        sides.tests_only_moved(&sides.survey())
    };
    assert!(only_moved(&[("lib.rs", LIB)], &[("lib.rs", "mod a;"), ("a.rs", LIB)]));
    assert!(only_moved(&[("a/a_test.go", "1")], &[("b/a_test.go", "1")]));
    assert!(!only_moved(&[("a/a_test.go", "1")], &[("b/a_test.go", "2")]));
    assert!(!only_moved(
        &[("lib.rs", LIB)],
        &[("lib.rs", &LIB.replace("use super::*;", "fn add() {}"))]
    ));
}

#[test]
fn may_change_covers_the_tests_of_its_own_files() {
    let base = [("test_a.py", "def test_add(): pass"), ("test_b.py", "def test_a(): pass")];
    let sides = Sides { may_change: globs("test_a.py"), ..sides("pytest", &base, &[]) };
    let survey = sides.survey();
    assert_eq!(parts(&sides), ["test_b.py OldTest"]);
    assert!(sides.may_lose(&survey, "test_add") && sides.may_lose(&survey, "test_add[1]"));
    assert!(!sides.may_lose(&survey, "test_a") && !sides.may_lose(&survey, ""));
}
