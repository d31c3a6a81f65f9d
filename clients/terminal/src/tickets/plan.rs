//! The pages of a ticket's spec and plan. The user approves what these show, so they leave nothing out.

use rang_protocol::ticket::{Plan, Spec, Unit, UnitRecord, UnitStatus};

use super::status::unit_mark;
use crate::text::{RowWriter, span};
use crate::theme::{ACCENT, PLAIN, STRONG, WARNING};

pub fn write_spec(out: &mut RowWriter, spec: &Spec) {
    out.heading("Problem");
    out.text(&spec.problem, PLAIN);
    out.heading("Criteria");
    for criterion in &spec.criteria {
        out.labelled(format!("{} ", criterion.id), &criterion.text);
    }
    for section in spec.sections() {
        out.list(section.title, "• ", section.items);
    }
}

pub fn write_plan(out: &mut RowWriter, plan: &Plan, records: &[UnitRecord]) {
    // Every field is named, so that a new one does not compile until it is shown.
    let Plan {
        units,
        setup,
        copy,
        final_checks,
    } = plan;
    out.list("Setup", "$ ", setup);
    out.list("Copied from your checkout", "• ", copy);
    for unit in units {
        let record = records.iter().find(|record| record.unit.id == unit.id);
        let status = record.map_or(UnitStatus::Pending, |record| record.status);
        write_unit(out, unit, status);
    }
    // The server adds units of its own to fix what failed. Those are only in the records.
    for record in records {
        let is_planned = units.iter().any(|unit| unit.id == record.unit.id);
        if !is_planned {
            write_unit(out, &record.unit, record.status);
        }
    }
    out.list("Final checks", "$ ", final_checks);
}

fn write_unit(out: &mut RowWriter, unit: &Unit, status: UnitStatus) {
    let Unit {
        id,
        objective,
        commit_subject,
        spec_refs,
        target_files,
        acceptance,
        verify,
        unverifiable,
        depends_on,
        no_change,
        may_weaken_tests,
    } = unit;
    out.blank_line();
    out.hanging_indent(unit_mark(status));
    out.text(id, STRONG);
    out.text(objective, PLAIN);
    out.labelled("after   ", &depends_on.join(", "));
    out.labelled("serves  ", &spec_refs.join(", "));
    out.labelled("files   ", &target_files.join(", "));
    out.labelled("commit  ", commit_subject.as_deref().unwrap_or_default());
    for condition in acceptance {
        out.labelled("done if ", condition);
    }
    for command in verify {
        out.marked(span("$ ", ACCENT), command);
    }
    if let Some(reason) = unverifiable {
        out.marked(span("! unverified: ", WARNING), reason);
    }
    if *no_change {
        out.marked(span("! ", WARNING), "may need no change");
    }
    if !may_weaken_tests.is_empty() {
        out.marked(
            span("! may weaken the tests in ", WARNING),
            &may_weaken_tests.join(", "),
        );
    }
    out.outdent();
}
