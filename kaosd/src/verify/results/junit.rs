//! JUnit XML.

use super::{Status, Tests, unqualified};

/// A document that does not parse reports no test.
pub fn read(xml: &str) -> Tests {
    let mut tests = Tests::default();
    let Ok(document) = roxmltree::Document::parse(xml) else { return tests };
    for case in document.descendants().filter(|node| node.has_tag_name("testcase")) {
        let has = |tag: &str| case.children().any(|child| child.has_tag_name(tag));
        let name = unqualified(case.attribute("name").unwrap_or_default());
        match (has("error"), has("failure"), has("skipped")) {
            // An error may be a file that did not load, under a name that no test has.
            (true, _, _) => tests.add("", Status::Failed, 1),
            (_, true, _) => tests.add(name, Status::Failed, 1),
            (_, _, true) => tests.add(name, Status::Skipped, 1),
            _ => tests.add(name, Status::Passed, 1),
        }
    }
    tests
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cases_are_read_at_any_depth() {
        let xml = r#"<?xml version="1.0"?><testsuites><testsuite><testsuite>
            <testcase classname="a" name="tests::one"><system-out>x</system-out></testcase>
            </testsuite><testcase classname="b" name="one"/>
            <testcase name="a&amp;b"><failure message="no"/></testcase>
            <testcase name="later"><skipped/></testcase>
            <testcase name="tests.test_b"><error/></testcase></testsuite></testsuites>"#;
        assert_eq!(read(xml), Tests::spelt("one one a&b! later? ~!"));
    }

    #[test]
    fn a_cut_or_deeply_nested_document_reports_nothing() {
        assert!(read(r#"<testsuite><testcase name="a"/>"#).is_empty());
        assert!(read(&"<a>".repeat(100_000)).is_empty());
    }
}
