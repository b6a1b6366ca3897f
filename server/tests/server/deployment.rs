//! Docker, Fly and systemd do not run here, so this checks their files against the binary.

use std::net::SocketAddr;

use tempfile::tempdir;

use crate::support::{Server, TOKEN, binary, stdout};

const DOCKERFILE: &str = include_str!("../../../Dockerfile");
const DOCKERIGNORE: &str = include_str!("../../../.dockerignore");
const FLY: &str = include_str!("../../../fly.toml");
const UNIT: &str = include_str!("../../../deploy/waybook-server.service");
const GUIDE: &str = include_str!("../../../docs/hosting.md");
const WORKSPACE: &str = include_str!("../../../Cargo.toml");

fn setting<'a>(file: &'a str, prefix: &str) -> &'a str {
    file.lines().rev().find_map(|line| line.strip_prefix(prefix)).unwrap()
}

fn docker_args() -> Vec<&'static str> {
    serde_json::from_str(setting(DOCKERFILE, "CMD ")).unwrap()
}

fn unit_args() -> Vec<&'static str> {
    setting(UNIT, "ExecStart=").split(' ').skip(1).collect()
}

fn value_at(args: &[&str], flag: &str) -> usize {
    args.iter().position(|&arg| arg == flag).unwrap() + 1
}

#[test]
fn the_image_and_the_unit_start_a_healthy_server() {
    let fly: toml::Table = FLY.parse().unwrap();
    let health = fly["http_service"]["checks"][0]["path"].as_str().unwrap();
    for args in [docker_args(), unit_args()] {
        let data = tempdir().unwrap();
        let mut here = args.clone();
        here[value_at(&args, "--listen")] = "127.0.0.1:0";
        here[value_at(&args, "--data")] = data.path().to_str().unwrap();
        let server = Server::start(binary().args(here).env("WAYBOOK_SERVER_TOKEN", TOKEN));
        assert_eq!(server.request(health, "", None).0, 200);
    }
}

#[test]
fn fly_agrees_with_the_image() {
    let (fly, args): (toml::Table, _) = (FLY.parse().unwrap(), docker_args());
    let listen: SocketAddr = args[value_at(&args, "--listen")].parse().unwrap();
    assert!(listen.ip().is_unspecified());
    assert_eq!(setting(DOCKERFILE, "EXPOSE "), listen.port().to_string());
    assert_eq!(fly["http_service"]["internal_port"].as_integer(), Some(listen.port().into()));
    assert_eq!(fly["http_service"]["force_https"].as_bool(), Some(true));
    assert_eq!(fly["mounts"]["destination"].as_str(), Some(args[value_at(&args, "--data")]));
    assert_eq!(fly["kill_signal"].as_str(), Some("SIGTERM"));
}

#[test]
fn the_image_sees_the_whole_workspace_and_runs_as_a_numeric_user() {
    let workspace: toml::Table = WORKSPACE.parse().unwrap();
    for member in workspace["workspace"]["members"].as_array().unwrap() {
        assert!(DOCKERIGNORE.contains(&format!("!{}\n", member.as_str().unwrap())));
    }
    assert!(DOCKERFILE.contains(concat!("FROM rust:", env!("CARGO_PKG_RUST_VERSION"))));
    assert!(setting(DOCKERFILE, "USER ").split(':').all(|id| id.parse::<u32>().unwrap() > 0));
}

#[test]
fn the_unit_keeps_its_data_where_it_may_write() {
    let args = unit_args();
    let state = format!("/var/lib/{}", setting(UNIT, "StateDirectory="));
    assert_eq!(args[value_at(&args, "--data")], state);
}

#[test]
fn the_guide_names_every_flag_and_variable_of_serve() {
    let help = stdout(binary().args(["serve", "--help"]).output().unwrap());
    let words = help.split(|c: char| !(c.is_alphanumeric() || c == '-' || c == '_'));
    let is_name = |word: &&str| word.starts_with("--") || word.starts_with("WAYBOOK_");
    let names = Vec::from_iter(words.filter(is_name).filter(|&name| name != "--help"));
    assert!(names.contains(&"--quota"));
    for name in names {
        assert!(GUIDE.contains(&format!("`{name}")), "docs/hosting.md lacks {name}");
    }
}
