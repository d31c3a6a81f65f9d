//! Checks prove the branch, and not the user's checkout, however that is installed.

use std::os::unix::fs::symlink;
use std::path::PathBuf;

use super::*;

const GOOD: &str = "SIDES = 5\n";
const BROKEN: &str = "SIDES = = 5\n";
const SOURCE: &str = "src/shapes/__init__.py";

/// Runs a ticket whose one attempt makes the call that `act` gives. Returns its whole record.
fn attempt(rig: &Rig, flags: &[&str], mut plan: Value, act: impl Fn() -> Reply + Send + 'static) -> Value {
    work(rig, move |_| act());
    let check = plan.as_object_mut().unwrap().remove("check").unwrap();
    plan["units"] = json!([{"id": "a", "objective": "Change it", "targetFiles": ["."], "verify": [check]}]);
    let mut client = rig.start(flags);
    let card = client.run_plan(plan, json!({"maxAttempts": 1}));
    client.on("ticket_get", &card)
}

/// A project with a virtualenv in its checkout, which has one dependency. Returns the folder of the packages.
fn python_project(rig: &Rig) -> PathBuf {
    rig.commit(&[
        (".gitignore", ".venv/\n__pycache__/\n_*.py\n!__init__.py\n"),
        (SOURCE, "SIDES = 4\n"),
    ]);
    let made = rig
        .command("python3")
        .args(["-m", "venv", "--without-pip", ".venv"])
        .status();
    assert!(made.unwrap().success());
    let library = std::fs::read_dir(rig.work.join(".venv/lib")).unwrap().next().unwrap();
    let packages = library.unwrap().path().join("site-packages");
    rig.put(packages.join("dependency.py"), "");
    packages
}

/// An import hook of the kind that setuptools installs.
fn install_finder(rig: &Rig, packages: &std::path::Path, module: &str) {
    let folder = rig.work.join("src/shapes");
    let finder = format!(
        "import sys, importlib.util\nMAPPING = {{'{module}': '{}'}}\nclass Finder:\n  \
         def find_spec(name, path=None, target=None):\n    \
         if name in MAPPING: return importlib.util.spec_from_file_location(name, MAPPING[name] + '/__init__.py')\n\
         def install(): sys.meta_path.append(Finder)\n",
        folder.display()
    );
    rig.put(packages.join("shapes_finder.py"), finder);
    rig.put(
        packages.join("shapes.pth"),
        "import shapes_finder; shapes_finder.install()",
    );
}

/// Broken work fails and good work passes, with a sandbox and without one.
fn assert_the_branch_is_checked(rig: &Rig, python: &str, module: &str) -> Value {
    let mut ticket = Value::Null;
    for flags in [&["--permission-preset", "full-access"][..], &[]] {
        let plan = json!({"check": format!("{python} -c 'import dependency, {module}'")});
        let broken = attempt(rig, flags, plan, || write(SOURCE, BROKEN));
        assert_blocked(&broken["card"], "SyntaxError");
        let plan = json!({"check": format!("{python} -c 'import dependency, {module}; assert {module}.SIDES == 5'")});
        ticket = attempt(rig, flags, plan, || write(SOURCE, GOOD));
        assert_done(&ticket["card"]);
    }
    assert_eq!(rig.git(&["status", "--porcelain"]), "");
    ticket
}

#[test]
fn a_search_path_into_the_checkout_leads_to_the_branch() {
    let mut rig = Rig::new([]);
    let packages = python_project(&rig);
    let search_path = format!("{}/src:{}", rig.work.display(), packages.display());
    rig.env.insert("PYTHONPATH".into(), search_path);
    assert_the_branch_is_checked(&rig, "python3", "shapes");
}

#[test]
fn an_editable_install_in_the_active_virtualenv_leads_to_the_branch() {
    let mut rig = Rig::new([]);
    let packages = python_project(&rig);
    rig.put(packages.join("shapes.pth"), format!("{}/src\n", rig.work.display()));
    let path = format!("{}/.venv/bin:{}", rig.work.display(), rig.env["PATH"]);
    rig.env.insert("PATH".into(), path);
    let ticket = assert_the_branch_is_checked(&rig, "python", "shapes");
    assert_contains(ticket["warnings"][0].as_str().unwrap(), "An editable install");
}

#[test]
fn a_deleted_module_that_the_checkout_can_still_supply_waits_for_a_person() {
    let rig = Rig::new([]);
    let packages = python_project(&rig);
    rig.put(packages.join("shapes.pth"), format!("{}/src\n", rig.work.display()));
    let plan = json!({"check": ".venv/bin/python -c 'import shapes'"});
    let ticket = attempt(&rig, &["--permission-preset", "full-access"], plan, || {
        bash("mv src/shapes src/forms")
    });
    assert_waits_at_diff(&ticket["card"], &format!("what the branch deletes: {SOURCE}"));
}

#[test]
fn an_import_hook_in_a_virtualenv_that_the_check_names_leads_to_the_branch() {
    for module in ["shapes", "renamed"] {
        let rig = Rig::new([]);
        let packages = python_project(&rig);
        install_finder(&rig, &packages, module);
        assert_the_branch_is_checked(&rig, ".venv/bin/python", module);
    }
}

#[test]
fn an_installed_copy_of_the_checkout_does_not_stand_in() {
    let rig = Rig::new([]);
    let packages = python_project(&rig);
    let origin = json!({"url": format!("file://{}", rig.work.display()), "dir_info": {}});
    rig.put(packages.join("shapes/__init__.py"), "SIDES = 4\n");
    rig.put(packages.join("shapes-1.dist-info/RECORD"), "shapes/__init__.py,,\n");
    rig.put(packages.join("shapes-1.dist-info/direct_url.json"), origin.to_string());
    assert_the_branch_is_checked(&rig, ".venv/bin/python", "shapes");
}

#[test]
fn what_cannot_be_redirected_is_closed_and_the_cause_is_named() {
    let rig = Rig::new([]);
    let packages = python_project(&rig);
    rig.put(packages.join("shapes.pth"), format!("{}/src\n", rig.work.display()));
    // This leaves compiled files, with which Python would not have to open the source.
    let imported = rig.command(".venv/bin/python").args(["-c", "import shapes"]).status();
    assert!(imported.unwrap().success());

    let plan = json!({"check": format!("cat {}/{SOURCE}", rig.work.display())});
    let ticket = attempt(&rig, &["--permission-preset", "full-access"], plan.clone(), || {
        write("a", "")
    });
    assert_blocked(&ticket["card"], "reads_checkout");
    if rig.start(&[]).get("get_state")["permissions"]["sandbox"] != "landlock" {
        return;
    }
    assert_blocked(
        &attempt(&rig, &[], plan, || write("a", ""))["card"],
        "the user's checkout",
    );
    let plan = json!({"check": ".venv/bin/python -c 'import shapes'"});
    let ticket = attempt(&rig, &[], plan, || bash("rm -r src"));
    assert_blocked(&ticket["card"], "An editable install leads there");
}

#[test]
fn a_generated_file_that_only_the_checkout_has_is_named_and_can_be_copied() {
    let rig = Rig::new([]);
    let packages = python_project(&rig);
    rig.put(packages.join("shapes.pth"), format!("{}/src\n", rig.work.display()));
    rig.put("src/shapes/_version.py", "");
    rig.put("src/shapes/_tables.py", "");
    let mut plan = json!({"check": ".venv/bin/python -c 'import shapes._version, shapes._tables'"});
    let ticket = attempt(&rig, &[], plan.clone(), || write(SOURCE, GOOD));
    assert_blocked(&ticket["card"], "has src/shapes/_tables.py, which git ignores");
    plan["copy"] = json!(["src/shapes/_tables.py"]);
    assert_done(&attempt(&rig, &[], plan, || write(SOURCE, GOOD))["card"]);
}

#[test]
fn the_links_of_a_workspace_lead_to_the_branchs_packages() {
    let rig = Rig::new([]);
    rig.commit(&[(".gitignore", "node_modules/\n"), ("packages/own/index", "old\n")]);
    rig.put("node_modules/other/index", "installed\n");
    symlink("../packages/own", rig.work.join("node_modules/relative")).unwrap();
    symlink(rig.work.join("packages/own"), rig.work.join("node_modules/absolute")).unwrap();

    let check = "cd node_modules && cat other/index && grep new relative/index && grep new absolute/index";
    let change = || bash("echo new > packages/own/index");
    assert_done(&attempt(&rig, &[], json!({"check": check}), change)["card"]);

    // A package that is installed and not declared is not there for the next person.
    let plan = json!({"check": "cat node_modules/extra/index"});
    let install = || bash("touch a; mkdir node_modules/extra && touch node_modules/extra/index");
    let ticket = attempt(&rig, &[], plan, install);
    assert_contains(
        &ticket["units"][1].to_string(),
        "missing from the commit: node_modules/extra/",
    );
    assert!(!rig.work.join("node_modules/extra").exists());
}

#[test]
fn a_dependency_beside_the_repository_is_named() {
    let rig = repository();
    rig.put(rig.root.join("library/code"), "");
    let ticket = attempt(&rig, &[], json!({"check": "cat ../library/code"}), || write("a", ""));
    assert_blocked(&ticket["card"], "../library, which lies outside the repository");
}
