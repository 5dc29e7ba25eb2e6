//! Installs the board's browser libraries with npm, into the build's output folder, and lists them
//! in `libraries.rs` there. Without them the build goes on, and the board is plain.
//!
//! `KAOS_BOARD_LIBRARIES=required` makes their absence an error, and `off` leaves npm alone.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs, io};

const SWITCH: &str = "KAOS_BOARD_LIBRARIES";
const MANIFESTS: [&str; 2] = ["package.json", "package-lock.json"];

/// Each package, with the files of it that pages load.
const PACKAGES: [(&str, &[&str]); 7] = [
    ("htmx.org", &["dist/htmx.min.js"]),
    ("sortablejs", &["Sortable.min.js"]),
    ("@xterm/xterm", &["lib/xterm.mjs", "css/xterm.css"]),
    ("@xterm/addon-fit", &["lib/addon-fit.mjs"]),
    ("@xterm/addon-unicode11", &["lib/addon-unicode11.mjs"]),
    (
        "@fontsource-variable/inter",
        &[
            "files/inter-latin-wght-normal.woff2",
            "files/inter-latin-ext-wght-normal.woff2",
            "files/inter-cyrillic-wght-normal.woff2",
        ],
    ),
    (
        "@fontsource-variable/jetbrains-mono",
        &[
            "files/jetbrains-mono-latin-wght-normal.woff2",
            "files/jetbrains-mono-latin-ext-wght-normal.woff2",
        ],
    ),
];

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-env-changed={SWITCH}");
    for manifest in MANIFESTS {
        println!("cargo::rerun-if-changed=assets/{manifest}");
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default());
    let embed = || install(&out).and_then(|()| list(&out));
    let entries = match env::var(SWITCH).unwrap_or_default().as_str() {
        "" => embed().unwrap_or_else(|cause| {
            println!("cargo::warning=the board will have only plain links and forms: {cause}");
            println!("cargo::warning=once npm works, build again with {SWITCH}=required");
            String::new()
        }),
        "required" => embed().unwrap_or_else(|cause| {
            println!("cargo::error=the board's browser libraries are required: {cause}");
            String::new()
        }),
        "off" => String::new(),
        other => {
            println!("cargo::error={SWITCH} is `{other}`, but can be `required` or `off`");
            String::new()
        }
    };
    fs::write(out.join("libraries.rs"), format!("&[{entries}]"))
}

fn install(out: &Path) -> io::Result<()> {
    let (stamp, mut wanted) = (out.join("installed"), Vec::new());
    for name in MANIFESTS {
        let manifest = fs::read(Path::new("assets").join(name))?;
        fs::write(out.join(name), &manifest)?;
        wanted.extend(manifest);
    }
    if fs::read(&stamp).is_ok_and(|installed| installed == wanted) {
        return Ok(());
    }
    _ = fs::remove_file(&stamp);
    let npm = Command::new("npm")
        .args(["ci", "--prefix=.", "--ignore-scripts", "--no-bin-links", "--prefer-offline"])
        .args(["--no-audit", "--no-fund", "--no-update-notifier", "--loglevel=error"])
        // By default npm spends over a minute on a network that is not there.
        .args(["--fetch-retries=1", "--fetch-retry-mintimeout=500", "--fetch-timeout=30000"])
        .current_dir(out)
        .stdin(Stdio::null())
        .output()
        .map_err(|cause| io::Error::other(format!("cannot run npm: {cause}")))?;
    if !npm.status.success() {
        let said = String::from_utf8_lossy(&npm.stderr);
        let said: Vec<_> = said.lines().take(3).collect();
        return Err(io::Error::other(format!("npm ci failed: {}", said.join("; "))));
    }
    fs::write(stamp, wanted)
}

/// The entries of a table of names and bytes. The packages' licences travel with their files.
fn list(out: &Path) -> io::Result<String> {
    let (mut paths, mut licences) = (vec!["licences.txt".to_owned()], String::new());
    for (package, files) in PACKAGES {
        let licence = fs::read_to_string(out.join("node_modules").join(package).join("LICENSE"))?;
        licences += &format!("== {package} ==\n\n{}\n\n", licence.trim());
        paths.extend(files.iter().map(|file| format!("node_modules/{package}/{file}")));
    }
    fs::write(out.join("licences.txt"), licences)?;
    let entry = |path: &String| {
        let name = path.rsplit('/').next().unwrap_or(path);
        format!(r#"("{name}", include_bytes!(concat!(env!("OUT_DIR"), "/{path}"))),"#)
    };
    Ok(paths.iter().map(entry).collect())
}
