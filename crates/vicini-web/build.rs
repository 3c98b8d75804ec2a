//! Has Cargo build again when a file of the page is added or changed.

fn main() {
    println!("cargo::rerun-if-changed=page");
}
