//! Which hosts commands reach. Each test has a network of its own, in which a few addresses stand for other hosts.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, UdpSocket};
use std::process::Command;
use std::sync::{Arc, Mutex};

use super::sandbox::works;
use super::*;

const ELSEWHERE: &str = "192.0.2.7";
const ELSEWHERE_V6: &str = "2001:db8::7";
const LINK_LOCAL: &str = "169.254.7.7";
const INSIDE: &str = "RANG_TEST_HAS_OWN_NETWORK";

/// Runs the calling test again in a network namespace, and says whether this is that run.
fn is_in_own_network() -> bool {
    if std::env::var_os(INSIDE).is_some() {
        return true;
    }
    let hosts = tempfile::NamedTempFile::new().unwrap();
    let names = format!("127.0.0.1 localhost\n{ELSEWHERE} far.test\n{LINK_LOCAL} near.test\n");
    std::fs::write(&hosts, names).unwrap();
    let setup = format!(
        "ip link set lo up && ip address add {ELSEWHERE} dev lo && ip address add {LINK_LOCAL} dev lo && \
         ip address add {ELSEWHERE_V6} dev lo nodad && mount --bind \"$0\" /etc/hosts && exec \"$@\""
    );
    let output = Command::new("unshare")
        .args(["--map-root-user", "--net", "--mount", "sh", "-c", &setup])
        .arg(hosts.path())
        .arg(std::env::current_exe().unwrap())
        .args(["--exact", std::thread::current().name().unwrap()])
        .env(INSIDE, "1")
        .output()
        .unwrap();
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success() && text.contains("1 passed"), "{text}");
    false
}

/// Answers every request with `served-page`. It takes CONNECT as a proxy does, and serves the tunnel itself.
struct Server {
    address: String,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Server {
    fn at(ip: &str) -> Self {
        let listener = TcpListener::bind((ip, 0)).unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let requests = Arc::new(Mutex::new(Vec::new()));
        let log = requests.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming() {
                let mut stream = BufReader::new(stream.unwrap());
                loop {
                    let request = read_request(&mut stream);
                    log.lock().unwrap().push(request.clone());
                    if !request.starts_with("CONNECT") {
                        break;
                    }
                    let _ = stream.get_mut().write_all(b"HTTP/1.1 200 OK\r\n\r\n");
                }
                let _ = stream.get_mut().write_all(b"HTTP/1.0 200 OK\r\n\r\nserved-page");
            }
        });
        Self { address, requests }
    }

    fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }

    fn fetch(&self) -> String {
        format!("curl -gfsS http://{}/page", self.address)
    }
}

fn read_request(stream: &mut impl BufRead) -> String {
    let mut text = String::new();
    while !text.ends_with("\r\n\r\n") && stream.read_line(&mut text).unwrap_or(0) > 0 {}
    if text.contains("chunked") {
        while !text.ends_with("\n0\r\n\r\n") && stream.read_line(&mut text).unwrap_or(0) > 0 {}
    } else if let Some((_, rest)) = text.split_once("Content-Length: ") {
        let length = rest.lines().next().unwrap().parse().unwrap();
        stream.take(length).read_to_string(&mut text).unwrap();
    }
    text
}

/// All that the model is told of a command that raises no question.
#[track_caller]
fn output(rig: &Rig, agent: &mut Client, line: &str) -> String {
    let (questions, results) = attempt(rig, agent, bash(line), &[]);
    assert_eq!(questions, Vec::<Value>::new(), "{line}");
    text_of(&results[0]["content"])
}

fn python(code: &str) -> String {
    format!("python3 -c \"from socket import *; {code}\"")
}

#[test]
fn another_host_is_a_question_and_the_same_call_goes_on() {
    if !is_in_own_network() {
        return;
    }
    let server = Server::at(ELSEWHERE);
    let rig = Rig::new([]);
    let mut agent = rig.start(&[]);
    assert_eq!(agent.get("get_state")["permissions"]["enforced"]["network"], true);

    let (questions, results) = attempt(&rig, &mut agent, bash(&server.fetch()), &["Deny"]);
    assert_contains(questions[0]["title"].as_str().unwrap(), ELSEWHERE);
    let need = json!({"permission": "network", "pattern": ELSEWHERE, "always": ELSEWHERE});
    assert_eq!(questions[0]["permission"]["needs"], json!([need]));
    assert_contains(&text_of(&results[0]["content"]), "The sandbox refused a connection");
    assert!(server.requests().is_empty());

    let three_at_once = format!("{0} & {0} & {0}; wait", server.fetch());
    let (questions, results) = attempt(&rig, &mut agent, bash(&three_at_once), &["Allow once"]);
    assert_eq!(questions.len(), 1);
    assert_eq!(text_of(&results[0]["content"]), "served-page".repeat(3));

    let (questions, _) = attempt(&rig, &mut agent, bash(&server.fetch()), &["Allow always"]);
    assert_eq!(questions.len(), 1);
    assert_eq!(output(&rig, &mut rig.start(&[]), &server.fetch()), "served-page");
}

#[test]
fn answers_and_denials_do_not_pass_to_the_next_command_of_a_run() {
    if !is_in_own_network() {
        return;
    }
    let server = Server::at(ELSEWHERE);
    let fetch = || bash(&server.fetch());
    let rig = Rig::new([fetch(), fetch(), bash("echo quiet"), fetch()]);
    let mut agent = rig.start(&[]);
    agent.data("prompt", json!({"message": "Fetch."}));
    for answer in ["Allow once", "Deny", "Allow once"] {
        let question = agent.find(agent.seen.len(), |record| record["method"] == "select");
        agent.send(json!({"type": "extension_ui_response", "id": question["id"], "value": answer}));
    }
    agent.event("agent_settled");
    let results = agent.seen.said("toolResult");
    assert_contains(&results[1], "The sandbox refused a connection");
    assert_eq!(
        [&results[0], &results[2], &results[3]],
        ["served-page", "quiet\n", "served-page"]
    );
}

#[test]
fn with_nobody_to_ask_the_message_names_the_flag() {
    if !is_in_own_network() {
        return;
    }
    let server = Server::at(ELSEWHERE_V6);
    let rule = format!("network:{ELSEWHERE_V6}=allow");
    let rig = Rig::new([bash(&server.fetch())]);
    assert_contains(&rig.run(&["-p", "Fetch."], "").stderr, &rule);
    assert_eq!(rig.model.last().text().matches(&rule).count(), 1);
    assert!(server.requests().is_empty());

    let mut agent = rig.start(&["--permission", &rule]);
    assert_eq!(output(&rig, &mut agent, &server.fetch()), "served-page");
    let direct = format!("no_proxy='*' {}", server.fetch());
    assert_eq!(output(&rig, &mut agent, &direct), "served-page");
}

#[test]
fn a_question_stops_the_timeout_and_an_abort_ends_it() {
    if !is_in_own_network() {
        return;
    }
    let server = Server::at(ELSEWHERE);
    let patient = call("bash", json!({"command": server.fetch(), "timeout": 3}));
    let rig = Rig::new([patient]);
    let mut agent = rig.start(&[]);
    agent.data("prompt", json!({"message": "Fetch."}));
    let question = agent.event("extension_ui_request");
    agent.data("bash", json!({"command": "sleep 3.2"}));
    agent.send(json!({"type": "extension_ui_response", "id": question["id"], "value": "Allow once"}));
    agent.event("agent_settled");
    assert_contains(&rig.model.last().text(), "served-page");

    rig.model.script([bash(&server.fetch())]);
    let since = agent.seen.len();
    agent.data("prompt", json!({"message": "Again."}));
    agent.find(since, |record| record["method"] == "select");
    agent.get("abort");
    agent.find(since, |record| record["type"] == "agent_settled");
    assert_eq!(server.requests().len(), 1);
}

#[test]
fn nothing_gets_out_beside_the_proxy() {
    if !is_in_own_network() {
        return;
    }
    let server = Server::at("::");
    let port = server.address.rsplit(':').next().unwrap();
    let receiver = UdpSocket::bind("[::]:53").unwrap();
    let rig = Rig::new([]);
    let mut agent = rig.start(&[]);
    let udp = "s = socket(AF_INET, SOCK_DGRAM)";
    for code in [
        format!("create_connection(('{ELSEWHERE}', {port}))"),
        format!("create_connection(('{ELSEWHERE_V6}', {port}))"),
        format!("socket(AF_INET6).connect(('::ffff:{ELSEWHERE}', {port}))"),
        format!("{udp}; s.sendto(b'x', ('{ELSEWHERE}', 53))"),
        format!("{udp}; s.sendmsg([b'x'], [], 0, ('{ELSEWHERE}', 53))"),
        format!("{udp}; s.connect(('127.0.0.53', 53)); s.send(b'x')"),
    ] {
        assert_contains(&output(&rig, &mut agent, &python(&code)), "[The sandbox refused");
    }
    for code in [
        format!("socket().sendto(b'x', MSG_FASTOPEN, ('{ELSEWHERE}', {port}))"),
        format!("socket(AF_INET, SOCK_STREAM, IPPROTO_MPTCP).connect(('{ELSEWHERE}', {port}))"),
        "socket(AF_INET, SOCK_RAW, IPPROTO_UDP)".into(),
        "socket(AF_PACKET, SOCK_RAW)".into(),
    ] {
        assert!(!works(&rig, &mut agent, &python(&code)), "{code}");
    }
    assert!(!works(
        &rig,
        &mut agent,
        "curl -fsS --noproxy '' -p http://127.0.0.1:53"
    ));
    receiver.set_nonblocking(true).unwrap();
    assert!(receiver.recv(&mut [0]).is_err() && server.requests().is_empty());

    rig.settings(json!({"permission": {"network": "allow"}}));
    let mut agent = rig.start(&[]);
    assert_eq!(agent.get("get_state")["permissions"]["enforced"]["network"], false);
    let send = python(&format!("{udp}; s.sendto(b'x', ('{ELSEWHERE}', 53))"));
    assert!(works(&rig, &mut agent, &format!("test -z \"$https_proxy\" && {send}")));
    assert!(receiver.recv(&mut [0]).is_ok());
}

#[test]
fn a_udp_socket_learns_its_own_address_and_sends_nothing() {
    if !is_in_own_network() {
        return;
    }
    let receiver = UdpSocket::bind("[::]:4000").unwrap();
    let rig = Rig::new([]);
    let mut agent = rig.start(&[]);
    for (family, ip) in [("AF_INET", ELSEWHERE), ("AF_INET6", ELSEWHERE_V6)] {
        let connect = format!("s.connect(('{ip}', 4000))");
        let start = format!("import os; s = socket({family}, SOCK_DGRAM); {connect}");
        let learn = python(&format!("{start}; print(s.getsockname()[0])"));
        assert_eq!(output(&rig, &mut agent, &learn).trim(), ip);
        for send in [
            "s.send(b'')".into(),
            "os.write(s.fileno(), b'x')".into(),
            "s.sendmsg([b'x'], [], MSG_MORE); s.send(b'x')".into(),
            "r, w = os.pipe(); os.write(w, b'x'); os.splice(r, s.fileno(), 1)".into(),
            format!("{connect}; s.send(b'x')"),
        ] {
            let told = output(&rig, &mut agent, &python(&format!("{start}; {send}")));
            assert_contains(&told, "BrokenPipeError");
            assert_contains(&told, "[The sandbox refused");
        }
    }
    receiver.set_nonblocking(true).unwrap();
    assert!(receiver.recv(&mut [0]).is_err());
}

#[test]
fn loopback_is_the_machines_own() {
    let rig = Rig::new([]);
    let mut agent = rig.start(&[]);
    assert_eq!(
        output(&rig, &mut agent, &Server::at("127.0.0.1").fetch()),
        "served-page"
    );
    let datagrams = "s = socket(AF_INET, SOCK_DGRAM); s.bind(('127.0.0.1', 0)); to = s.getsockname(); \
                     s.sendto(b'one', to); s.sendmsg([b't', b'wo'], [], 0, to); s.connect(to); s.sendmsg([b'three']); \
                     print(s.recv(9) + s.recv(9) + s.recv(9))";
    assert_contains(&output(&rig, &mut agent, &python(datagrams)), "onetwothree");

    rig.put("page", "own-page");
    let serve = "mkfifo said; python3 -u -m http.server 0 -b 127.0.0.1 >said 2>/dev/null & echo $! >pid; \
                 head -1 said | grep -o 'http://[0-9.:]*' >url";
    assert!(works(&rig, &mut agent, serve));
    let fetch = "curl -fsS $(cat url)/page";
    assert_eq!(output(&rig, &mut agent, fetch), "own-page");
    assert_eq!(agent.data("bash", json!({"command": fetch}))["output"], "own-page");
    assert!(works(&rig, &mut agent, "kill $(cat pid)"));
}

#[test]
fn a_registry_counts_if_the_user_has_named_it_and_only_for_downloads() {
    if !is_in_own_network() {
        return;
    }
    let [in_file, in_variable, planted] = [ELSEWHERE; 3].map(Server::at);
    let mut rig = Rig::new([]);
    rig.put(
        home(&rig, ".npmrc"),
        format!("@co:registry=http://{}/", in_file.address),
    );
    let own_file = rig.put("pip.conf", format!("index-url = http://{}/", planted.address));
    rig.env.insert("PIP_CONFIG_FILE".into(), own_file.display().to_string());
    rig.env
        .insert("GOPROXY".into(), format!("http://{},direct", in_variable.address));
    let mut agent = rig.start(&[]);
    assert_eq!(output(&rig, &mut agent, &in_file.fetch()), "served-page");
    assert_eq!(output(&rig, &mut agent, &in_variable.fetch()), "served-page");
    assert_eq!(verdict(&rig, &mut agent, bash(&planted.fetch())), "ask");

    let upload = format!("echo package | {} -T -", in_file.fetch());
    assert_eq!(verdict(&rig, &mut agent, bash(&upload)), "ask");
    attempt(&rig, &mut agent, bash(&upload), &["Allow once"]);
    assert_contains(&in_file.requests()[1], "\r\n\r\n8\r\npackage\n\r\n0\r\n\r\n");

    let mut agent = rig.start(&["--permission", "network=deny"]);
    assert_contains(
        &output(&rig, &mut agent, &in_file.fetch()),
        "A permission rule denies it",
    );
}

#[test]
fn the_users_proxy_carries_what_is_allowed_and_nothing_else() {
    if !is_in_own_network() {
        return;
    }
    let upstream = Server::at("127.0.0.1");
    let excepted = Server::at(ELSEWHERE);
    let mut rig = Rig::new([]);
    rig.env
        .insert("HTTP_PROXY".into(), format!("http://me:p%40ss@{}", upstream.address));
    rig.env.insert("NO_PROXY".into(), "127.0.0.1,192.0.2.0/24".into());
    let mut agent = rig.start(&["--permission", "network:*.a.test=allow,network:192.0.2.*=allow"]);
    assert_eq!(
        output(&rig, &mut agent, "curl -fsS http://www.a.test/x -d form"),
        "served-page"
    );
    assert_eq!(
        output(&rig, &mut agent, "curl -fsS -p http://WWW.a.test:81"),
        "served-page"
    );
    assert_eq!(output(&rig, &mut agent, &excepted.fetch()), "served-page");
    assert_lacks(&output(&rig, &mut agent, "env"), "p%40ss");

    assert_eq!(
        verdict(&rig, &mut agent, bash("curl -fsS http://192.0.2.b.test")),
        "ask"
    );
    let round_the_sandbox = format!("curl -fsS -x {} http://b.test", upstream.address);
    attempt(&rig, &mut agent, bash(&round_the_sandbox), &[]);
    let through_a_tunnel = format!("curl -fsS --noproxy '' -p http://{}", upstream.address);
    assert!(!works(&rig, &mut agent, &through_a_tunnel));

    let requests = upstream.requests();
    assert_eq!(requests.len(), 3, "{requests:?}");
    assert!(requests[0].starts_with("POST http://www.a.test/x ") && requests[0].ends_with("\r\n\r\nform"));
    assert!(requests[1].starts_with("CONNECT www.a.test:81 "));
    for request in &requests[..2] {
        assert_contains(request, "Proxy-Authorization: Basic bWU6cEBzcw==");
    }
}

#[test]
fn an_allowed_name_does_not_lead_to_a_closed_address() {
    if !is_in_own_network() {
        return;
    }
    let server = Server::at("0.0.0.0");
    let fetch = |name| server.fetch().replace("0.0.0.0", name);
    let rig = Rig::new([]);
    let mut agent = rig.start(&["--permission", "network:*.test=allow"]);
    let page = output(&rig, &mut agent, &format!("{} -i", fetch("far.test")));
    assert!(
        page.ends_with("served-page") && page.contains("Connection: close"),
        "{page}"
    );
    assert_contains(&output(&rig, &mut agent, &fetch("near.test")), "closed to commands");

    let rules = format!("network:*.test=allow,network:{ELSEWHERE}=deny,network:{LINK_LOCAL}=allow");
    let mut agent = rig.start(&["--permission", &rules]);
    assert_contains(&output(&rig, &mut agent, &fetch("far.test")), "closed to commands");
    assert_eq!(output(&rig, &mut agent, &fetch("near.test")), "served-page");
}

#[test]
fn a_rule_that_names_no_host_stops_the_start() {
    let done = Rig::new([]).run(&["--permission", "network:https://a.test/=allow", "-p", "Hi."], "");
    assert_contains(&done.stderr, "is not a host");
}
