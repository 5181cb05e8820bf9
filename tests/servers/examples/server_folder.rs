//! Writes a FiveM server's folder for timing `picket scan FOLDER`.

use picket_test_servers::server_folder::ServerFolder;

fn main() {
    const USAGE: &str = "usage: server_folder FOLDER RESOURCES";
    let mut arguments = std::env::args().skip(1);
    let folder = arguments.next().expect(USAGE);
    let resources = arguments.next().and_then(|count| count.parse().ok()).expect(USAGE);
    ServerFolder::at(folder).generate(resources);
}
