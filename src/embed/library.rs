//! Finds ONNX Runtime, or fetches Microsoft's wheel of it through the user's own pip.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::fs::File;
use std::io::{BufRead, BufReader, Seek};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use ort::environment::Environment;
use parking_lot::Mutex;

use super::download::sha256_of;
use super::{ModelOptions, model_error};
use crate::error::AtPath;
use crate::files::{create_private_folder, write_atomically};
use crate::{Error, Progress, Result};

/// The last version that is built for Intel Macs, and one without a telemetry endpoint on Linux.
const VERSION: &str = "1.23.2";

/// macOS on Arm and Intel, Linux on Arm and Intel, and Windows.
const WHEEL_SHA256: [&str; 5] = [
    "b8f029a6b98d3cf5be564d52802bb50a8489ab73409fa9db0bf583eabb7c2321",
    "218295a8acae83905f6f1aed8cacb8e3eb3bd7513a13fe4ba3b2664a19fc4a6b",
    "76ff670550dc23e58ea9bc53b5149b99a44e63b34b524f7b8547469aaa0dcb8c",
    "0f9b4ae77f8e3c9bee50c27bc1beede83f786fe1d52e99ac85aa8d65a01e9b77",
    "25de5214923ce941a3523739d34a520aac30f21e631de53bba9174dc9c004435",
];

/// A process can load the library only once.
static ENVIRONMENT: Mutex<Option<Environment>> = Mutex::new(None);

pub(super) fn load(options: &ModelOptions) -> Result<Environment> {
    let mut loaded = ENVIRONMENT.lock();
    if let Some(environment) = &*loaded {
        return Ok(environment.clone());
    }
    let builder = match &options.runtime {
        Some(path) => ort::init_from(path)
            .map_err(|error| model_error("cannot load the ONNX Runtime that was named", error))?,
        None => (candidates(options).iter().find_map(|path| ort::init_from(path).ok()))
            .ok_or_else(|| Error::Model("ONNX Runtime has not been downloaded".into()))?,
    };
    let environment = builder.with_telemetry(false).build();
    let environment =
        environment.map_err(|error| model_error("cannot start ONNX Runtime", error))?;
    Ok(loaded.insert(environment).clone())
}

/// Whether it is loaded, named, or in one of Waybook's own places.
pub(super) fn is_at_hand(options: &ModelOptions) -> bool {
    let is_loaded = ENVIRONMENT.try_lock().is_none_or(|loaded| loaded.is_some());
    is_loaded || options.runtime.is_some() || candidates(options).iter().any(|it| it.is_absolute())
}

/// Fetches the library, unless one can be loaded already.
pub(super) fn fetch(options: &ModelOptions, progress: &dyn Progress) -> Result<Environment> {
    match load(options) {
        Err(_) if options.runtime.is_none() => {}
        outcome => return outcome,
    }
    let folder = &folder(options);
    create_private_folder(folder)?;
    let _one_download_at_a_time = super::download::wait_to_download(folder, progress)?;
    if load(options).is_err() {
        let scratch = tempfile::tempdir_in(folder).at(folder)?;
        unpack(&download_wheel(scratch.path(), progress)?, folder)?;
    }
    load(options)
}

pub(super) fn folder(options: &ModelOptions) -> PathBuf {
    options.cache.join(format!("onnxruntime-{VERSION}"))
}

fn library_name() -> String {
    format!("{DLL_PREFIX}onnxruntime{DLL_SUFFIX}")
}

/// Beside the program, where a Python wheel puts it, in the cache, then wherever the system keeps libraries.
fn candidates(options: &ModelOptions) -> Vec<PathBuf> {
    // The program may have been started through a link in a folder on the PATH.
    let program = std::env::current_exe().and_then(|path| path.canonicalize());
    let own = program.ok().and_then(|path| Some(path.parent()?.to_owned())).into_iter();
    let folders = own.flat_map(|it| [it.clone(), it.with_file_name("lib").join("waybook")]);
    let files =
        folders.chain(std::path::absolute(folder(options))).map(|it| it.join(library_name()));
    let system = [library_name(), format!("{}.1", library_name())].map(PathBuf::from);
    files.filter(|path| path.is_file()).chain(system).collect()
}

/// pip knows the user's mirror, proxy and platform.
fn download_wheel(folder: &Path, progress: &dyn Progress) -> Result<PathBuf> {
    let mut reason = "there is no Python with pip on the PATH".to_owned();
    for python in ["python3", "python", "py"] {
        let mut complaints = tempfile::tempfile_in(folder).at(folder)?;
        let pip = Command::new(python)
            .args(["-m", "pip", "download", "--quiet", "--no-deps", "--only-binary=:all:"])
            .args(["--python-version", "3.12", "--dest", ".", &format!("onnxruntime=={VERSION}")])
            // `-m` imports from the current folder, which must not be one of the user's projects.
            .current_dir(folder)
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(complaints.try_clone().at(folder)?)
            .spawn();
        let Ok(pip) = pip else { continue };
        wait_for(pip, progress)?;
        if let Some(wheel) = wheel_in(folder) {
            return Ok(wheel);
        }
        complaints.rewind().at(folder)?;
        reason = BufReader::new(complaints).lines().map_while(Result::ok).last().unwrap_or(reason);
    }
    let remedy = "install pip, or set ORT_DYLIB_PATH to the library";
    Err(model_error("cannot fetch ONNX Runtime", format!("{reason}; {remedy}")))
}

fn wait_for(mut pip: Child, progress: &dyn Progress) -> Result<()> {
    while let Ok(None) = pip.try_wait() {
        if let Err(cancelled) = progress.step("Fetching ONNX Runtime through pip", 0, None) {
            let _ = pip.kill().and_then(|()| pip.wait());
            return Err(cancelled);
        }
        std::thread::sleep(Duration::from_millis(50));
    }
    Ok(())
}

fn wheel_in(folder: &Path) -> Option<PathBuf> {
    let mut paths = folder.read_dir().ok()?.flatten().map(|entry| entry.path());
    paths.find(|path| path.extension().is_some_and(|extension| extension == "whl"))
}

/// A truncated library would kill the process that loads it, hence the check and the rename.
fn unpack(wheel: &Path, folder: &Path) -> Result<()> {
    let failed = |reason: String| model_error("cannot unpack ONNX Runtime", reason);
    if !WHEEL_SHA256.contains(&&*File::open(wheel).and_then(sha256_of).at(wheel)?) {
        return Err(failed("the wheel's SHA-256 is not a known one".into()));
    }
    let archive = zip::ZipArchive::new(File::open(wheel).at(wheel)?);
    let mut archive = archive.map_err(|error| failed(error.to_string()))?;
    let names = [
        format!("libonnxruntime.so.{VERSION}"),
        format!("libonnxruntime.{VERSION}.dylib"),
        "onnxruntime.dll".to_owned(),
    ];
    let index =
        names.iter().find_map(|it| archive.index_for_name(&format!("onnxruntime/capi/{it}")));
    let index = index.ok_or_else(|| failed("the wheel holds no library".into()))?;
    let notices = ["LICENSE", "ThirdPartyNotices.txt"].into_iter().filter_map(|name| {
        Some((archive.index_for_name(&format!("onnxruntime/{name}"))?, name.to_owned()))
    });
    for (index, name) in notices.chain([(index, library_name())]).collect::<Vec<_>>() {
        let mut packed = archive.by_index(index).map_err(|error| failed(error.to_string()))?;
        let target = folder.join(name);
        write_atomically(&target, |file| std::io::copy(&mut packed, file).at(&target))?;
    }
    Ok(())
}
