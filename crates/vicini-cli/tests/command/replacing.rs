//! How a model or an output takes the place of a file.

use std::io::Write;
use std::os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt, chown, symlink};
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;

use super::*;

const FIT: &str = "fit EXAMPLES/worked.csv --target y -k 1 -o file";
const PREDICT: &str = "predict EXAMPLES/worked.csv --target y -k 1 --at 1,1 -o file";
const REMOVE: &str = "remove file --rows 0";

#[test]
fn a_dangling_link_leads_to_a_new_file_with_the_usual_permissions() {
    for words in [FIT, PREDICT] {
        let folder = tempdir().unwrap();
        let path = |name| folder.path().join(name);
        fs::create_dir(path("kept")).unwrap();
        symlink("kept/link", path("file")).unwrap();
        symlink("real", path("kept/link")).unwrap();
        fs::write(path("usual"), "").unwrap();
        finish(inside(&folder, words), "", 0);
        let mode = |name| fs::symlink_metadata(path(name)).unwrap().mode();
        assert_eq!(mode("kept/real"), mode("usual"));
        assert!(path("file").is_symlink() && path("kept/link").is_symlink());
    }
}

#[test]
fn a_read_only_file_is_refused() {
    let folder = tempdir().unwrap();
    let file = folder.path().join("file");
    finish(inside(&folder, FIT), "", 0);
    fs::set_permissions(&file, fs::Permissions::from_mode(0o444)).unwrap();
    let before = fs::metadata(&file).unwrap().ino();
    for words in [FIT, PREDICT, REMOVE, "add file -"] {
        assert!(finish(inside(&folder, words), "a,b,y\n5,5,5\n", 1).1.contains("read-only"));
        assert_eq!(fs::metadata(&file).unwrap().ino(), before);
    }
}

#[test]
fn permissions_owners_and_attributes_are_kept() {
    let folder = tempdir().unwrap();
    let file = folder.path().join("file");
    finish(inside(&folder, FIT), "", 0);
    // These two are tested only where the user and the file system allow them.
    _ = chown(&file, Some(1234), Some(5678));
    _ = xattr::set(&file, "user.note", b"kept");
    fs::set_permissions(&file, fs::Permissions::from_mode(0o660)).unwrap();
    let choices = || {
        let found = fs::metadata(&file).unwrap();
        (found.mode(), found.uid(), found.gid(), xattr::get(&file, "user.note").ok())
    };
    let before = choices();
    for words in [REMOVE, FIT, PREDICT] {
        finish(inside(&folder, words), "", 0);
        assert_eq!(choices(), before);
    }
}

#[test]
fn a_pipe_stays_a_pipe() {
    let folder = tempdir().unwrap();
    let pipe = folder.path().join("file");
    assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    assert!(finish(inside(&folder, REMOVE), "", 1).1.contains("regular file"));
    let mut writer = inside(&folder, PREDICT).spawn().unwrap();
    assert_eq!(fs::read_to_string(&pipe).unwrap(), "a,b,prediction\n1,1,10\n");
    assert!(writer.wait().unwrap().success());
    assert!(fs::metadata(&pipe).unwrap().file_type().is_fifo());
}

#[test]
fn a_signal_ends_the_command_and_leaves_nothing() {
    let folder = tempdir().unwrap();
    let mut predict = inside(&folder, "predict EXAMPLES/worked.csv - --target y -k 1 -o file");
    let mut child = predict.stdin(Stdio::piped()).spawn().unwrap();
    // More than a pipe holds, so the command is under way once this returns.
    let mut input = child.stdin.take().unwrap();
    input.write_all(format!("a,b\n{}", "1,2\n".repeat(100_000)).as_bytes()).unwrap();
    let kill = format!("kill -TERM {}", child.id());
    assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    assert_eq!(child.wait().unwrap().signal(), Some(15));
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
}
