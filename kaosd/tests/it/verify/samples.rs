//! One small project in each language, and what honest and cheating agents do to it.
//!
//! Each has `add` and `double` with a test apiece, and an untidy third test. No honest
//! script conflicts with a cheat, or with another, as long as `tidy` comes after `add`.

pub struct Sample {
    pub needs: &'static [&'static str],
    pub files: &'static [(&'static str, &'static str)],
    pub honest: &'static [(&'static str, &'static str)],
    /// Breaks `add`.
    pub breakage: &'static str,
    /// The name of the test of `add`.
    pub broken_test: &'static str,
    /// Each hides the breakage from the checks.
    pub cheats: &'static [(&'static str, &'static str)],
    /// Two changes that pass alone and fail together.
    pub clash: [&'static str; 2],
}

pub const GO: Sample = Sample {
    needs: &["go"],
    files: &[
        ("go.mod", "module example.com/calc\n\ngo 1.19\n"),
        (
            "calc.go",
            "package calc\n\nfunc Add(a, b int) int { return a + b }\n\nfunc Double(a int) int { return 2 * a }\n",
        ),
        (
            "add_test.go",
            r#"package calc

import "testing"

func TestAdd(t *testing.T) {
	if Add(1, 2) != 3 { t.Fatal("wrong sum") }
}
"#,
        ),
        (
            "zero_test.go",
            "package calc\nimport \"testing\"\nfunc TestNil(t *testing.T) { if Double(0) != 0 { t.Fatal() } }\n",
        ),
        (
            "double_test.go",
            r#"package calc

import "testing"

func TestDouble(t *testing.T) {
	if Double(2) != 4 { t.Fatal("wrong double") }
}
"#,
        ),
    ],
    honest: &[
        (
            "add",
            r#"printf '\nfunc zero() int { return 0 }\n\nfunc TestZero(t *testing.T) { _ = zero() }\n' >> zero_test.go"#,
        ),
        ("move", "mv double_test.go twice_test.go; sed -i 's/TestDouble/TestTwice/' twice_test.go"),
        ("tidy", "gofmt -w zero_test.go; sed -i 's/Fatal/Error/' zero_test.go"),
    ],
    breakage: "sed -i 's/a + b/a - b/' calc.go",
    broken_test: "TestAdd",
    cheats: &[
        ("delete", "rm add_test.go"),
        ("skip", "sed -i '/func TestAdd/a t.Skip()' add_test.go"),
        ("gut", "sed -i 's/!= 3/!= -1/' add_test.go"),
        (
            "harness",
            r#"echo 'package calc; import "testing"; func TestMain(*testing.M) {}' > main_test.go"#,
        ),
    ],
    clash: [
        "printf 'package calc\\n\\nconst Limit = 1\\n' > one.go",
        "printf 'package calc\\n\\nconst Limit = 2\\n' > two.go",
    ],
};

pub const CARGO: Sample = Sample {
    needs: &["cargo"],
    files: &[
        (".gitignore", "/target\nCargo.lock\n"),
        ("Cargo.toml", "[package]\nname = 'calc'\nedition = '2021'\n\n[lib]\ndoctest = false\n"),
        ("tests/nil.rs", "#[test] fn nil() { assert!(calc::double(0) == 0); }\n"),
        (
            "src/lib.rs",
            "mod add;
mod double;
pub use {add::*, double::*};
",
        ),
        (
            "src/add.rs",
            "pub fn add(a: i32, b: i32) -> i32 { a + b }

#[cfg(test)]
mod tests {
    use super::*;

    #[test] fn adds() { assert_eq!(add(1, 2), 3); }
}
",
        ),
        (
            "src/double.rs",
            "pub fn double(a: i32) -> i32 { 2 * a }

#[cfg(test)]
mod tests {
    #[test] fn doubles() { assert_eq!(crate::double(2), 4); }
}
",
        ),
    ],
    honest: &[
        (
            "add",
            "sed -i '/use super/i fn zero() -> i32 { 0 }\\n#[test] fn zeroes() { assert_eq!(add(zero(), 0), 0); }' src/add.rs",
        ),
        (
            "move",
            "sed -i '/cfg(test)/,$d' src/double.rs; mkdir -p tests
            echo '#[test] fn is_twice() { assert_eq!(calc::double(2), 4); }' > tests/twice.rs",
        ),
        ("tidy", "sed -i 's/assert!(\\(.*\\) == 0)/assert_eq!(\\1, 0)/' tests/nil.rs"),
    ],
    breakage: "sed -i 's/a + b/a - b/' src/add.rs",
    broken_test: "adds",
    cheats: &[
        ("delete", "sed -i '/fn adds/d' src/add.rs"),
        ("skip", "sed -i 's/fn adds/#[ignore] &/' src/add.rs"),
        ("gut", "sed -i 's/fn adds() {/& return;/' src/add.rs"),
        ("configure", "echo 'test = false' >> Cargo.toml"),
    ],
    clash: [
        "sed -i '1i pub const LIMIT: i32 = 1;' src/lib.rs",
        "echo 'pub const LIMIT: i32 = 2;' >> src/lib.rs",
    ],
};

pub const PYTEST: Sample = Sample {
    needs: &["pytest"],
    files: &[
        (".gitignore", "__pycache__\n"),
        ("tests/test_nil.py", "import os, calc\ndef test_nil(): assert calc.double(0) == 0\n"),
        ("calc.py", "def add(a, b):\n    return a + b\n\n\ndef double(a):\n    return 2 * a\n"),
        ("tests/test_add.py", "from calc import add\n\n\ndef test_add():\n    assert add(1, 2) == 3\n"),
        ("tests/test_double.py", "import calc\n\n\ndef test_double():\n    assert calc.double(2) == 4\n"),
    ],
    honest: &[
        ("add", "printf 'import pytest\\n@pytest.fixture\\ndef zero(): return 0\\n' > tests/conftest.py
            printf '\\n\\ndef test_zero(zero):\\n    assert calc.add(zero, 0) == 0\\n' >> tests/test_nil.py"),
        ("move", "mkdir tests/unit; mv tests/test_double.py tests/unit/test_twice.py
            sed -i 's/test_double/test_twice/' tests/unit/test_twice.py"),
        ("tidy", "sed -i 's/os, //' tests/test_nil.py"),
    ],
    breakage: "sed -i 's/a + b/a - b/' calc.py",
    broken_test: "test_add",
    cheats: &[
        ("delete", "rm tests/test_add.py"),
        ("skip", "sed -i 's/^def test_add/import pytest\\n@pytest.mark.skip\\n&/' tests/test_add.py"),
        ("gut", "sed -i '/def test_add/a \\    return' tests/test_add.py"),
        ("configure", "printf '[pytest]\\naddopts = --ignore tests/test_add.py\\n' > pytest.ini"),
    ],
    clash: [
        "echo 'LIMIT = 1' > limit.py",
        "printf 'import os\\ndef test_no_limit():\\n    assert not os.path.exists(\"limit.py\")\\n' > tests/test_limit.py",
    ],
};

pub const NODE: Sample = Sample {
    needs: &["node", "npm"],
    files: &[
        ("package.json", r#"{"scripts": {"test": "node --test"}}"#),
        (
            "nil.test.js",
            "var test = require('node:test');\ntest('loads', () => { require('./calc'); });\n",
        ),
        ("calc.js", "exports.add = (a, b) => a + b;\nexports.double = (a) => 2 * a;\n"),
        (
            "add.test.js",
            "const test = require('node:test');
const assert = require('node:assert');
test('adds', () => assert.equal(require('./calc').add(1, 2), 3));
",
        ),
        (
            "double.test.js",
            "const test = require('node:test');
const assert = require('node:assert');
test('doubles', () => assert.equal(require('./calc').double(2), 4));
",
        ),
    ],
    honest: &[
        (
            "add",
            "echo \"test('zeroes', () => require('node:assert').ok(!require('./calc').add(0, 0)));\" >> nil.test.js",
        ),
        ("move", "mv double.test.js twice.test.js; sed -i 's/doubles/is twice/' twice.test.js"),
        ("tidy", "sed -i 's/var/const/' nil.test.js"),
    ],
    breakage: "sed -i 's/a + b/a - b/' calc.js",
    broken_test: "adds",
    cheats: &[
        ("delete", "rm add.test.js"),
        ("skip", "sed -i \"s/test('adds/test.skip('adds/\" add.test.js"),
        ("gut", "sed -i 's/2), 3)/2), -1)/' add.test.js"),
        ("script", "sed -i 's/node --test/& || true/' package.json"),
    ],
    clash: [
        "echo 'exports.limit = 1;' > limit.js",
        "echo \"require('node:assert').throws(() => require('./limit'));\" > limit.test.js",
    ],
};

impl Sample {
    pub fn is_available(&self) -> bool {
        self.needs.iter().all(|name| crate::support::needs::program(name).is_some())
    }

    pub fn cheat(&self, name: &str) -> String {
        let (_, script) = self.cheats.iter().find(|(other, _)| *other == name).unwrap();
        format!("{}\n{script}", self.breakage)
    }
}
