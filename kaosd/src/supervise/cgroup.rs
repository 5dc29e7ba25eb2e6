//! A cgroup of version 2, as files. KAOS writes only to cgroups that were made for one job.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use procfs::process::Process;
use walkdir::WalkDir;

use super::plan::Caps;

/// The period over which the kernel measures a share of the processors, in microseconds.
const CPU_PERIOD: f64 = 100_000.0;

/// The limits that the kernel enforces in a cgroup.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Controllers {
    pub memory: bool,
    pub pids: bool,
    pub cpu: bool,
}

impl Controllers {
    pub fn parse(list: &str) -> Self {
        let has = |name| list.split_whitespace().any(|listed| listed == name);
        Self { memory: has("memory"), pids: has("pids"), cpu: has("cpu") }
    }
}

#[derive(Debug, Clone)]
pub struct Cgroup(PathBuf);

impl Cgroup {
    pub fn at(path: PathBuf) -> Self {
        Self(path)
    }

    /// Where the hierarchy is mounted, and which of its cgroups is at the top there.
    pub fn mount() -> Option<(PathBuf, String)> {
        let mounts = Process::myself().ok()?.mountinfo().ok()?;
        let mount = mounts.into_iter().find(|mount| mount.fs_type == "cgroup2")?;
        Some((mount.mount_point, mount.root))
    }

    /// The one that this process is in.
    pub fn own() -> Option<Self> {
        let (mount, top) = Self::mount()?;
        let listed = fs::read_to_string("/proc/self/cgroup").ok()?;
        let own = listed.lines().find_map(|line| line.strip_prefix("0::"))?;
        Some(Self(mount.join(Path::new(own).strip_prefix(top).ok()?)))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn child(&self, name: &str) -> Self {
        Self(self.0.join(name))
    }

    pub fn create(&self) -> io::Result<()> {
        fs::create_dir(&self.0)
    }

    /// What a child would get; `None` if this process cannot make one and start a job in it.
    pub fn try_child(&self, name: &str) -> Option<Controllers> {
        rustix::fs::access(self.0.join("cgroup.procs"), rustix::fs::Access::WRITE_OK).ok()?;
        let child = self.child(name);
        child.create().ok()?;
        let found = child.0.join("cgroup.kill").exists().then(|| child.controllers());
        child.remove();
        found
    }

    pub fn controllers(&self) -> Controllers {
        Controllers::parse(&self.read("cgroup.controllers"))
    }

    /// Moves the calling process here.
    pub fn enter(&self) -> io::Result<()> {
        self.write("cgroup.procs", "0")
    }

    /// Hands the controllers on to the children. The kernel allows it only while no process is here.
    pub fn delegate(&self) -> io::Result<()> {
        let Controllers { memory, pids, cpu } = self.controllers();
        let wanted = [(memory, "+memory"), (pids, "+pids"), (cpu, "+cpu")];
        let mut present = wanted.into_iter().filter(|(present, _)| *present);
        present.try_for_each(|(_, change)| self.write("cgroup.subtree_control", change))
    }

    /// Sets each limit that has its controller here.
    pub fn limit(&self, caps: &Caps) -> io::Result<Controllers> {
        let controllers = self.controllers();
        if controllers.memory {
            self.write("memory.max", &caps.memory.to_string())?;
            self.write("memory.oom.group", "1")?;
            // A kernel without swap accounting has no such file.
            _ = self.write("memory.swap.max", "0");
        }
        if controllers.pids {
            const MOST_PIDS: u64 = 1 << 22;
            self.write("pids.max", &caps.processes.min(MOST_PIDS).to_string())?;
        }
        if let (true, Some(processors)) = (controllers.cpu, caps.processors) {
            let quota = (processors * CPU_PERIOD).max(1000.0);
            self.write("cpu.max", &format!("{quota:.0} {CPU_PERIOD:.0}"))?;
        }
        Ok(controllers)
    }

    pub fn kill(&self) {
        _ = self.write("cgroup.kill", "1");
    }

    pub fn set_frozen(&self, frozen: bool) -> io::Result<()> {
        self.write("cgroup.freeze", if frozen { "1" } else { "0" })
    }

    pub fn cpu(&self) -> Option<Duration> {
        self.counter("cpu.stat", "usage_usec").map(Duration::from_micros)
    }

    pub fn peak_memory(&self) -> Option<u64> {
        self.read("memory.peak").trim().parse().ok()
    }

    pub fn ran_out_of_memory(&self) -> bool {
        self.counter("memory.events", "oom_kill") > Some(0)
    }

    pub fn ran_out_of_processes(&self) -> bool {
        self.counter("pids.events", "max") > Some(0)
    }

    /// Removes it, with any that the job made inside. False while a process is left.
    pub fn remove(&self) -> bool {
        if fs::remove_dir(&self.0).is_ok() {
            return true;
        }
        let inside_out = WalkDir::new(&self.0).contents_first(true).into_iter().flatten();
        let mut groups = inside_out.filter(|entry| entry.file_type().is_dir());
        let removed = groups.try_for_each(|group| fs::remove_dir(group.path()));
        !removed.is_err_and(|cause| cause.kind() == ErrorKind::ResourceBusy)
    }

    fn counter(&self, file: &str, name: &str) -> Option<u64> {
        let value = |line: &str| line.strip_prefix(name)?.strip_prefix(' ')?.parse().ok();
        self.read(file).lines().find_map(value)
    }

    fn read(&self, file: &str) -> String {
        fs::read_to_string(self.0.join(file)).unwrap_or_default()
    }

    fn write(&self, file: &str, value: &str) -> io::Result<()> {
        let path = self.0.join(file);
        let opened = fs::OpenOptions::new().write(true).open(&path);
        opened.and_then(|mut file| file.write_all(value.as_bytes())).map_err(|cause| {
            io::Error::new(cause.kind(), format!("{} = {value}: {cause}", path.display()))
        })
    }
}
