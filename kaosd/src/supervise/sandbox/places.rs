//! The places that the sandbox opens or hides.

use std::fs;
use std::path::{Path, PathBuf};

use crate::supervise::{Variables, environment};

/// Each tool's caches, made if the tool is installed. Only downloads and build results are here:
/// a change to a tool's programs or settings, such as `~/.cargo/bin`, would outlive the run.
const CACHES: [(&str, &str); 12] = [
    ("sh", "$XDG_CACHE_HOME"),
    ("cargo", "$CARGO_HOME/registry $CARGO_HOME/git"),
    ("go", "$GOPATH/pkg $GOMODCACHE $GOCACHE"),
    ("npm", "~/.npm $npm_config_cache $NPM_CONFIG_CACHE $COREPACK_HOME"),
    ("pnpm", "$PNPM_HOME/store $PNPM_HOME/.tools"),
    ("yarn", "~/.yarn/berry $YARN_CACHE_FOLDER"),
    ("bun", "$BUN_INSTALL/install/cache"),
    ("deno", "$DENO_DIR"),
    ("python3", "$PIP_CACHE_DIR $UV_CACHE_DIR"),
    ("cc", "$CCACHE_DIR $SCCACHE_DIR"),
    ("mvn", "~/.m2/repository"),
    ("dotnet", "~/.nuget/packages"),
];

/// Opened only if they are there. Cargo's locks keep parallel downloads apart.
const OTHER_CACHES: &str = "$CARGO_HOME/.package-cache $CARGO_HOME/.package-cache-mutate
    $GRADLE_USER_HOME/caches $GRADLE_USER_HOME/wrapper $GRADLE_USER_HOME/daemon
    $GRADLE_USER_HOME/native $GRADLE_USER_HOME/.tmp";

/// An agent's job opens that agent's own folder again.
const CREDENTIALS: &str = "
    ~/.ssh ~/.gnupg ~/.aws ~/.azure ~/.kube ~/.docker ~/.password-store ~/.pki ~/.mozilla
    ~/.netrc ~/.git-credentials ~/.npmrc ~/.pypirc ~/.pgpass ~/.my.cnf ~/.vault-token
    ~/.gem/credentials ~/.terraform.d/credentials.tfrc.json ~/.m2/settings-security.xml
    ~/.bash_history ~/.zsh_history ~/.claude ~/.claude.json ~/.codex ~/.gemini/oauth_creds.json
    $CARGO_HOME/credentials $CARGO_HOME/credentials.toml
    $XDG_CONFIG_HOME/gh $XDG_CONFIG_HOME/glab-cli $XDG_CONFIG_HOME/hub $XDG_CONFIG_HOME/gcloud
    $XDG_CONFIG_HOME/git/credentials $XDG_CONFIG_HOME/op $XDG_CONFIG_HOME/rclone
    $XDG_CONFIG_HOME/sops $XDG_CONFIG_HOME/containers/auth.json ~/.config/kaos
    $XDG_CONFIG_HOME/google-chrome $XDG_CONFIG_HOME/chromium $XDG_CONFIG_HOME/pypoetry/auth.toml
    $XDG_DATA_HOME/keyrings $XDG_DATA_HOME/kwalletd $XDG_DATA_HOME/uv/credentials
    $XDG_CACHE_HOME/huggingface/token $XDG_CACHE_HOME/huggingface/stored_tokens
    $XDG_CACHE_HOME/git/credential";

/// Sockets through which a job could act outside the sandbox, and other projects' daemons.
const SERVICES: &str = "$XDG_RUNTIME_DIR /run/user /run/dbus /run/systemd/private /run/docker.sock
    /run/podman $SSH_AUTH_SOCK $XDG_STATE_HOME/kaos";

const DEFAULTS: [(&str, &str); 9] = [
    ("XDG_CACHE_HOME", "~/.cache"),
    ("XDG_CONFIG_HOME", "~/.config"),
    ("XDG_DATA_HOME", "~/.local/share"),
    ("XDG_STATE_HOME", "~/.local/state"),
    ("CARGO_HOME", "~/.cargo"),
    ("GOPATH", "~/go"),
    ("PNPM_HOME", "$XDG_DATA_HOME/pnpm"),
    ("BUN_INSTALL", "~/.bun"),
    ("GRADLE_USER_HOME", "~/.gradle"),
];

/// A path of the tables above; `None` if its variable has no absolute value and no default.
fn expand(path: &str, env: &Variables) -> Option<PathBuf> {
    let (first, rest) = path.split_once('/').unwrap_or((path, ""));
    let name = if first == "~" { Some("HOME") } else { first.strip_prefix('$') };
    let Some(name) = name else { return Some(path.into()) };
    let set = env.get(name).and_then(|list| std::env::split_paths(list).next());
    let default = || expand(DEFAULTS.iter().find(|(known, _)| *known == name)?.1, env);
    let base = set.filter(|path| path.is_absolute()).or_else(default)?;
    Some(if rest.is_empty() { base } else { base.join(rest) })
}

fn expand_all(paths: &str, env: &Variables) -> Vec<PathBuf> {
    paths.split_ascii_whitespace().filter_map(|path| expand(path, env)).collect()
}

pub fn home(env: &Variables) -> Option<PathBuf> {
    expand("~", env)
}

pub fn temporary(env: &Variables) -> Vec<PathBuf> {
    expand_all("/tmp /var/tmp $TMPDIR", env)
}

pub fn caches(env: &Variables) -> Vec<PathBuf> {
    let mut caches = expand_all(OTHER_CACHES, env);
    for (tool, folders) in CACHES {
        let folders = expand_all(folders, env);
        if folders.iter().any(|folder| !folder.exists())
            && home(env).is_some_and(|home| home.is_dir())
            && environment::find_program(tool, env, Path::new("/")).is_some()
        {
            folders.iter().for_each(|folder| _ = fs::create_dir_all(folder));
        }
        caches.extend(folders);
    }
    caches
}

pub fn credentials(env: &Variables) -> Vec<PathBuf> {
    expand_all(CREDENTIALS, env)
}

pub fn services(daemon: &Variables) -> Vec<PathBuf> {
    expand_all(&format!("{SERVICES} /tmp/tmux-{}", nix::unistd::getuid()), daemon)
}

/// The checkout and its repository, which for a linked worktree or a submodule lies elsewhere.
pub fn repository(project: &Path) -> Vec<PathBuf> {
    let named_in = |folder: &Path, file: &str, prefix: &str| {
        let text = fs::read_to_string(folder.join(file)).ok()?;
        folder.join(text.strip_prefix(prefix)?.trim_end()).canonicalize().ok()
    };
    let git = named_in(project, ".git", "gitdir: ").unwrap_or_else(|| project.join(".git"));
    let common = named_in(&git, "commondir", "");
    let main_checkout = common.as_deref().filter(|it| it.ends_with(".git")).and_then(Path::parent);
    let found = [Some(project), Some(&git), common.as_deref(), main_checkout];
    found.into_iter().flatten().map(Path::to_owned).collect()
}

/// What may be shown of a hidden file. npm keeps its mirror beside its tokens.
pub fn without_secrets(hidden: &Path) -> Option<String> {
    hidden.extension().or(hidden.file_name())?.to_str().filter(|name| name.ends_with("npmrc"))?;
    let is_secret = |line: &&str| {
        let (name, value) = line.split_once('=').unwrap_or((line, ""));
        let has_login = value.split('/').nth(2).is_some_and(|host| host.contains('@'));
        has_login || ["_auth", "_password", "key"].iter().any(|word| name.contains(word))
    };
    let text = fs::read_to_string(hidden).ok()?;
    Some(text.split_inclusive('\n').filter(|line| !is_secret(line)).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_variable_comes_before_its_default() {
        let env = [("HOME", "/me"), ("GOPATH", "/a:/b"), ("CARGO_HOME", "relative")];
        let env = env.map(|(name, value)| (name.to_owned(), value.into())).into();
        let found = expand_all("$GOPATH/pkg $CARGO_HOME/git $PNPM_HOME $GOCACHE /tmp", &env);
        let expected = ["/a/pkg", "/me/.cargo/git", "/me/.local/share/pnpm", "/tmp"];
        assert_eq!(found, expected.map(PathBuf::from));
    }

    #[test]
    fn npm_keeps_its_mirror_and_loses_its_tokens() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join(".npmrc");
        let mirror = "registry=http://localhost/npm/\n";
        let secrets = "//localhost/:_authToken=abc\n@a:registry=http://me:pw@localhost/\n";
        fs::write(&file, format!("{mirror}{secrets}")).unwrap();
        assert_eq!(without_secrets(&file).as_deref(), Some(mirror));
    }
}
