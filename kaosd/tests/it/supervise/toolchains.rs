//! The real toolchains in the sandbox, with a new home and no settings. Each fetches a dependency
//! from a local source, since that is when they write outside the project.

use super::*;

async fn bench_with(program: &str) -> Option<Bench> {
    needs::program(program)?;
    let keep_installations = |_: &Path, variables: &mut Variables| {
        let home = std::env::home_dir().unwrap_or_default();
        variables.insert("RUSTUP_HOME".into(), home.join(".rustup").into());
        for name in ["RUSTUP_HOME", "RUSTUP_TOOLCHAIN", "PYENV_ROOT"] {
            variables.extend(std::env::var_os(name).map(|value| (name.to_owned(), value)));
        }
    };
    Bench::with(Containment::Subreaper, Sandbox::Required, KAOSD.as_ref(), keep_installations).await
}

const COMMIT: &str =
    "git init -q && git add . && git -c user.name=T -c user.email=t@example.invalid commit -qm A";

#[tokio::test]
async fn cargo_fetches_builds_and_tests() {
    let Some(bench) = bench_with("cargo").await else { return };
    let script = format!(
        "cargo new -q --vcs none --lib dep && (cd dep && {COMMIT})
        cargo new -q --vcs none --lib app && cd app
        echo \"dep = {{ git = 'file://$OLDPWD/dep' }}\" >>Cargo.toml
        cargo test --lib"
    );
    let output = bench.sh(&script).await;
    assert!(output.contains("1 passed") && !output.contains("warning"), "{output}");
    assert!(bench.path("home/.cargo/git/db").exists());
}

#[tokio::test]
async fn go_fetches_and_builds() {
    let Some(bench) = bench_with("go").await else { return };
    let script = r#"
        m=example.invalid/dep; mkdir -p $m@v1.0.0 proxy/$m/@v app
        echo "module $m" | tee $m@v1.0.0/go.mod >proxy/$m/@v/v1.0.0.mod
        echo 'package dep; const Word = "fetched"' >$m@v1.0.0/dep.go
        git init -q && git add $m@v1.0.0
        git archive -o proxy/$m/@v/v1.0.0.zip --prefix=$m@v1.0.0/ $(git write-tree):$m@v1.0.0
        export GOPROXY=file://$PWD/proxy GONOSUMDB=$m GOFLAGS='-mod=mod -modcacherw'; cd app
        printf 'module app\nrequire %s v1.0.0\n' $m >go.mod
        echo "package main; import \"$m\"; func main() { println(dep.Word) }" >main.go
        go run ."#;
    assert!(bench.sh(script).await.ends_with("fetched\n"));
    assert!(bench.path("home/go/pkg/mod/example.invalid").exists());
}

#[tokio::test]
async fn npm_installs_and_tests() {
    let Some(bench) = bench_with("npm").await else { return };
    let script = r#"
        export npm_config_offline=true npm_config_update_notifier=false; mkdir package app
        echo '{"name": "dep", "version": "1.0.0"}' >package/package.json
        echo 'console.log("fetched")' >package/index.js
        tar -czf dep.tgz package; cd app
        echo '{"scripts": {"test": "node -r dep -e 0"}}' >package.json
        npm install --no-audit ../dep.tgz && npm test"#;
    assert!(bench.sh(script).await.contains("\nfetched\n"));
    assert!(bench.path("home/.npm/_cacache").exists());
}

#[tokio::test]
async fn python_installs_into_a_virtualenv_and_shares_memory() {
    let Some(bench) = bench_with("python3").await else { return };
    let (can, _) = bench.run(bench.job("python3 -c 'import ensurepip'")).await;
    if !needs::available("python3-venv", can.ending == Ending::Exited(0)) {
        return;
    }
    let script = r#"
        python3 -m venv .venv; mkdir dep-1.dist-info; echo 'print("fetched")' >dep.py
        printf 'Metadata-Version: 2.1\nName: dep\nVersion: 1\n' >dep-1.dist-info/METADATA
        printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\n' >dep-1.dist-info/WHEEL
        : >dep-1.dist-info/RECORD
        python3 -m zipfile -c dep-1-py3-none-any.whl dep.py dep-1.dist-info; rm dep.py
        .venv/bin/pip install -q --no-index dep-1-py3-none-any.whl
        .venv/bin/python -c 'import dep, multiprocessing; multiprocessing.Lock()'"#;
    assert_eq!(bench.sh(script).await, "fetched\n");
}
