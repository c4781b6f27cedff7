//! C source to a library or a program, through the system's compiler and the cache.

use std::env;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use crate::cache::Cache;
use crate::toolchain_identity as identity;

const TARGET: &str = env!("TARGET_TRIPLE");

const COMMON_FLAGS: &[&str] = &[
    "-std=gnu11",
    "-O2",
    "-fPIC",
    "-fvisibility=hidden",
    "-fno-math-errno",
    "-fno-strict-aliasing",
    "-Wno-psabi",
];

const OPENMP_FLAG: &str = "-fopenmp";

/// OpenMP's threads outlive a call, and would crash a host that unloaded their code.
const STAY_LOADED_FLAG: &str = "-Wl,-z,nodelete";

/// How `--cpu` reaches the compiler.
const CPU_FLAG: &str = if cfg!(any(target_arch = "x86", target_arch = "x86_64")) {
    "-march"
} else {
    "-mcpu"
};
const KNOWS_NATIVE_CPU: bool = cfg!(any(
    target_arch = "x86",
    target_arch = "x86_64",
    target_arch = "aarch64"
));

const PLAIN_PROBE: &str = "#include <math.h>\ndouble probe(double x) { return sin(x); }\n";
const OPENMP_PROBE: &str =
    "#include <omp.h>\nint probe(void) { return _OPENMP + omp_get_max_threads(); }\n";

/// How much of the compiler's output an error quotes.
const QUOTED_LINES: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flavour {
    /// For this machine's CPU, with OpenMP if the compiler has it.
    Vectorised,
    /// For any CPU of this architecture, on one thread.
    Portable,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Product {
    SharedLibrary,
    StaticLibrary,
    Program,
}

impl Product {
    pub fn noun(self) -> &'static str {
        match self {
            Product::SharedLibrary | Product::StaticLibrary => "library",
            Product::Program => "program",
        }
    }

    fn flags(self) -> &'static [&'static str] {
        match self {
            Product::SharedLibrary => &["-shared", "-lm"],
            Product::StaticLibrary => &["-c"],
            Product::Program => &["-lm"],
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BuildOptions {
    pub product: Product,
    pub flavour: Flavour,
    /// `native` or a name that the compiler knows, in place of the flavour's own choice.
    pub cpu: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Library {
    /// Inside the cache.
    pub path: PathBuf,
    /// Whether it is vectorised, but runs on one thread because the compiler has no OpenMP.
    pub lacks_openmp: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum BuildError {
    #[error(
        "cannot run the C compiler `{compiler}`: {cause}\n\
         Install GCC or Clang, or name one in CC. `--target interp` needs no compiler."
    )]
    NoCompiler { compiler: String, cause: String },
    #[error(
        "the C compiler `{compiler}` cannot build a shared library:\n{output}\n\
         Install the C library's development files, or name a working GCC or Clang in CC."
    )]
    BrokenCompiler { compiler: String, output: String },
    #[error(
        "the C compiler `{compiler}` does not know the CPU `{cpu}`:\n{output}\n\
         Give `--cpu` a name that it takes for `{CPU_FLAG}`."
    )]
    UnknownCpu {
        compiler: String,
        cpu: String,
        output: String,
    },
    #[error(
        "the C compiler `{compiler}` failed on the generated code:\n{output}\n\
         `show --as c` prints that code. Try another compiler in CC, or `--target interp`."
    )]
    Failed { compiler: String, output: String },
    #[error(
        "cannot make a static library with `{archiver}`: {cause}\nInstall binutils, or name an archiver in AR."
    )]
    NoArchiver { archiver: String, cause: String },
    #[error("cannot use the build cache in {}: {cause}\nSet LADERA_CACHE_DIR to a folder of your own.", folder.display())]
    Cache { folder: PathBuf, cause: io::Error },
}

#[derive(Clone, Debug)]
pub struct Toolchain {
    /// `None` leaves the choice to `CC` and the platform.
    pub compiler: Option<PathBuf>,
    pub cache_root: PathBuf,
}

impl Toolchain {
    pub fn from_env() -> Toolchain {
        let chosen = env::var_os("LADERA_CACHE_DIR").filter(|folder| !folder.is_empty());
        let default = || {
            dirs::cache_dir()
                .unwrap_or_else(env::temp_dir)
                .join("ladera")
        };
        Toolchain {
            compiler: None,
            cache_root: chosen.map_or_else(default, PathBuf::from),
        }
    }

    /// Starts no process when the library is in the cache.
    pub fn build(&self, source: &str, options: &BuildOptions) -> Result<Library, BuildError> {
        let is_vectorised = options.flavour == Flavour::Vectorised;
        let cpu = options
            .cpu
            .as_deref()
            .or((is_vectorised && KNOWS_NATIVE_CPU).then_some("native"));
        let cpu_flag = cpu.map(|cpu| format!("{CPU_FLAG}={cpu}"));
        let mut serial_flags = Vec::from_iter(cpu_flag.as_deref());
        serial_flags.extend(is_vectorised.then_some("-ffp-contract=fast"));
        let mut flags = serial_flags.clone();
        flags.extend(is_vectorised.then_some(OPENMP_FLAG));
        let product = options.product;
        if is_vectorised && product == Product::SharedLibrary && cfg!(target_os = "linux") {
            flags.push(STAY_LOADED_FLAG);
        }

        let key = self.key(source, &[&flags, product.flags()].concat());
        let serial_key =
            blake3::hash(format!("{key} {:?}", identity::system_libraries()).as_bytes());
        let cache = Cache::open(&self.cache_root).map_err(|cause| self.cache_error(cause))?;
        for (key, lacks_openmp) in [(key, false), (serial_key, true)] {
            if let Some(path) = cache.find(key) {
                return Ok(Library { path, lacks_openmp });
            }
        }

        let build = Build::start(self, &cache)?;
        let mut outcome = build.compile(source, &flags, product)?;
        let lacks_openmp = is_vectorised
            && outcome.is_err()
            && build.probe(OPENMP_PROBE, &[OPENMP_FLAG])?.is_err();
        if lacks_openmp {
            outcome = build.compile(source, &serial_flags, product)?;
        }
        let built = match outcome {
            Ok(object) if product == Product::StaticLibrary => build.archive(&object)?,
            Ok(built) => built,
            Err(output) => return Err(build.diagnose(output, cpu, &serial_flags)?),
        };
        let path = cache.insert(if lacks_openmp { serial_key } else { key }, &built);
        Ok(Library {
            path: path.map_err(|cause| self.cache_error(cause))?,
            lacks_openmp,
        })
    }

    fn key(&self, source: &str, flags: &[&str]) -> blake3::Hash {
        let version = env!("CARGO_PKG_VERSION");
        let machine = (
            TARGET,
            identity::cpu(),
            identity::compiler(self.compiler.as_deref()),
        );
        let settings = format!("{:?}\n", (version, machine, COMMON_FLAGS, flags));
        blake3::Hasher::new()
            .update(settings.as_bytes())
            .update(source.as_bytes())
            .finalize()
    }

    fn cache_error(&self, cause: io::Error) -> BuildError {
        BuildError::Cache {
            folder: self.cache_root.clone(),
            cause,
        }
    }
}

struct Build<'a> {
    toolchain: &'a Toolchain,
    finder: cc::Build,
    tool: cc::Tool,
    workspace: TempDir,
}

impl<'a> Build<'a> {
    fn start(toolchain: &'a Toolchain, cache: &Cache) -> Result<Self, BuildError> {
        let workspace = cache
            .workspace()
            .map_err(|cause| toolchain.cache_error(cause))?;
        let mut finder = cc::Build::new();
        finder
            .target(TARGET)
            .host(TARGET)
            .opt_level(2)
            .debug(false)
            .out_dir(workspace.path());
        finder
            .no_default_flags(true)
            .inherit_rustflags(false)
            .emit_rerun_if_env_changed(false);
        finder
            .cargo_metadata(false)
            .cargo_warnings(false)
            .cargo_debug(false)
            .cargo_output(false);
        if let Some(compiler) = &toolchain.compiler {
            finder.compiler(compiler);
        }
        let tool = finder
            .try_get_compiler()
            .map_err(|cause| BuildError::NoCompiler {
                compiler: "cc".to_owned(),
                cause: cause.to_string(),
            })?;
        Ok(Build {
            toolchain,
            finder,
            tool,
            workspace,
        })
    }

    fn compiler(&self) -> String {
        self.tool.path().display().to_string()
    }

    /// The command in `CC`, without `CFLAGS`, whose `-ffast-math` would change results.
    fn command(&self) -> Command {
        let with_cflags = self.tool.to_command();
        let own_arguments = with_cflags.get_args().len() - self.tool.args().len();
        let mut command = Command::new(with_cflags.get_program());
        command.args(with_cflags.get_args().take(own_arguments));
        command
    }

    fn probe(&self, source: &str, flags: &[&str]) -> Result<Result<PathBuf, String>, BuildError> {
        self.compile(source, flags, Product::SharedLibrary)
    }

    fn archive(&self, object: &Path) -> Result<PathBuf, BuildError> {
        let failure = |archiver: &str, cause| BuildError::NoArchiver {
            archiver: archiver.to_owned(),
            cause,
        };
        let mut command = self
            .finder
            .try_get_archiver()
            .map_err(|cause| failure("ar", cause.to_string()))?;
        let (archiver, archive) = (
            command.get_program().display().to_string(),
            object.with_extension("a"),
        );
        match command.arg("crs").arg(&archive).arg(object).output() {
            Ok(output) if output.status.success() && archive.is_file() => Ok(archive),
            Ok(output) => Err(failure(
                &archiver,
                complaint(&output, self.workspace.path()),
            )),
            Err(cause) => Err(failure(&archiver, cause.to_string())),
        }
    }

    /// Gives the product, or for a static library its object file; or else what the compiler said.
    fn compile(
        &self,
        source: &str,
        flags: &[&str],
        product: Product,
    ) -> Result<Result<PathBuf, String>, BuildError> {
        let folder = self.workspace.path();
        let (input, library) = (folder.join("library.c"), folder.join("library.o"));
        fs::write(&input, source).map_err(|cause| self.toolchain.cache_error(cause))?;
        let mut command = self.command();
        command
            .args(COMMON_FLAGS)
            .args(flags)
            .arg(&input)
            .arg("-o")
            .arg(&library)
            .args(product.flags());
        let output =
            command
                .env("TMPDIR", folder)
                .output()
                .map_err(|cause| BuildError::NoCompiler {
                    compiler: self.compiler(),
                    cause: cause.to_string(),
                })?;
        Ok(if output.status.success() && library.is_file() {
            Ok(library)
        } else {
            Err(complaint(&output, folder))
        })
    }

    /// Finds out whether the compiler, the CPU's name or the source is at fault.
    fn diagnose(
        &self,
        output: String,
        cpu: Option<&str>,
        flags: &[&str],
    ) -> Result<BuildError, BuildError> {
        let compiler = self.compiler();
        if let Err(output) = self.probe(PLAIN_PROBE, &[])? {
            return Ok(BuildError::BrokenCompiler { compiler, output });
        }
        Ok(match (cpu, self.probe(PLAIN_PROBE, flags)?) {
            (Some(cpu), Err(output)) => BuildError::UnknownCpu {
                compiler,
                cpu: cpu.to_owned(),
                output,
            },
            _ => BuildError::Failed { compiler, output },
        })
    }
}

fn complaint(output: &std::process::Output, workspace: &Path) -> String {
    let said =
        String::from_utf8_lossy(&output.stderr).replace(&*workspace.join("").to_string_lossy(), "");
    if said.trim().is_empty() {
        return format!("it gave no library and no message ({})", output.status);
    }
    said.lines()
        .take(QUOTED_LINES)
        .collect::<Vec<_>>()
        .join("\n")
}
