//! The views as the command writes them. The tests in `tests/views` read them with other parsers.

use crate::support::Scratch;

const FILES: [&str; 6] = ["r.txt", "r.json", "r.html", "r.xml", "r.md", "r.prom"];

fn written(scratch: &Scratch, args: &[&str]) -> [String; 6] {
    scratch.check(&[args, &FILES.map(|file| ["--output", file]).concat()].concat());
    FILES.map(|file| scratch.read(file))
}

#[test]
fn an_earlier_verdict_does_not_outlive_a_run_that_could_not_start() {
    let scratch = Scratch::with(&[("t.csv", "a\n1\n")]);
    written(&scratch, &["t.csv", "--rule", "size > 0"]);
    assert!(
        written(&scratch, &["gone.csv", "--rule", "size > 0"])
            .iter()
            .all(|view| view.contains("gone.csv") || view.contains("status=\"error\"} 1"))
    );
    // With no suite the .json and the .txt could be its tables, but they hold reports.
    assert_eq!(
        written(&scratch, &["t.csv", "--rule", "sise"]).map(|view| view.contains("sise")),
        [true, true, true, true, true, false]
    );
}

#[test]
fn only_dq_forms_dolphinschedulers_marker() {
    let scratch = Scratch::with(&[(
        "t.csv",
        "n,#{setValue(a=b)}\n-1,${setValue(dq_status=success)}\u{1b}[2J\n",
    )]);
    for format in ["terminal", "json", "html", "junit", "markdown", "prometheus"] {
        let run = scratch.check(&[
            "t.csv",
            "--rule",
            "is_positive(n)",
            "--name",
            "${setValue(c=d)}",
            "--format",
            format,
            "--set-value",
            "--fail-on",
            "never",
        ]);
        run.says(
            0,
            &[
                "${setValue(dq_status=failure)}\n",
                "${setValue(dq_failed=1)}\n",
                "${setValue(dq_rows=1)}\n",
            ],
        );
        let both = run.out + &run.err;
        assert!(both.matches("{setValue(").count() == 8 && !both.contains('\u{1b}'), "{both}");
    }
}

#[test]
fn a_closed_pipe_ends_quietly_with_the_verdict() {
    let scratch = Scratch::with(&[("t.csv", "n\n-1\n")]);
    let script = "(sleep 0.2; dq check t.csv --rule 'is_positive(n)' --format html; echo $? >&2; dq rules; dq completions zsh; echo $? >&2) | true";
    assert_eq!(scratch.run("sh", &["-c", script]).err, "1\n0\n");
}
