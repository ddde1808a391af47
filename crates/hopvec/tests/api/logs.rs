use hopvec::{Graph, ItemGraphOptions, LogOptions, Progress, Result, Seed, TimeUnit, Visits};
use rand::{RngExt, seq::SliceRandom};

use crate::helpers::{assert_mentions, format_edges, with_file};

fn build_item_graph(
    log: &str,
    log_options: &LogOptions,
    options: &ItemGraphOptions,
) -> Result<Graph> {
    let progress = Progress::default();
    let log = with_file("log.txt", log, |path| {
        hopvec::read_log(path, log_options, &Default::default(), &progress)
    })?
    .0;
    Ok(Visits::new(log, options, &progress)?.graph(&progress)?.0)
}

fn read_edges_with(log: &str, log_options: LogOptions) -> String {
    build_item_graph(log, &log_options, &Default::default())
        .map_or_else(|error| error.to_string(), |graph| format_edges(&graph))
}

fn read_edges(log: &str) -> String {
    read_edges_with(log, Default::default())
}

/// Builds a log in which user 1 views A, B, C and, an hour later, D at the given times, and user 2
/// views A and B.
fn build_log([a, b, c, d]: [&str; 4]) -> String {
    format!("user;item;time\n1;D;{d}\n2;B;{b}\n1;B;{b}\n1;A;{a}\n1;C;{c}\n2;A;{a}\n")
}

#[test]
fn time_formats_give_the_same_graph() {
    for times in [
        ["1706745480", "1706745540", "1706745660", "1706749260"],
        ["1706745480000", "1706745540000", "1706745660000", "1706749260000"],
        [
            "1706745480000000001",
            "1706745480000000002",
            "1706745660000000000",
            "1706749260000000000",
        ],
        ["1706745480,5", "1706745480,75", "1.70674566e9", "1706749260"],
        ["0", "60", "180", "3780"],
        [
            "2024-01-31T23:58:00Z",
            "2024-02-01T00:59:00+01:00",
            "2024-01-31T19:01:00.5-05:00",
            "2024-02-01 01:01:00 UTC",
        ],
        ["2024-01-31 23:58", "2024-01-31 23:59", "2024-02-01 0:01", "2024/2/1 1:01"],
        ["20240131235800", "20240131235900", "20240201000100", "20240201010100"],
        ["1/31/2024 11:58 PM", "1/31/2024 11:59:00 pm", "2/1/2024 12:01 AM", "2/1/24 1:01 AM"],
        ["31/01/2024 23:58", "31/01/2024 23:59", "01/02/2024 00:01", "01-02-2024 01:01"],
        ["01.02.24 23:58", "01.02.24 23:59", "02.02.2024 00:01", "02.02.2024 01:01"],
        ["31-Jan-24 23:58", "Jan 31, 2024 23:59", "Thu, 1 Feb 2024 00:01", "February 1, 2024 1:01"],
    ] {
        assert_eq!(read_edges(&build_log(times)), "A>B:2 B>C:1 D", "{times:?}");
    }
}

#[test]
fn ambiguous_times_are_rejected_with_a_hint() {
    let ambiguous =
        build_log(["01/02/2024 23:58", "01/02/2024 23:59", "02/02/2024 00:01", "02/02/2024 01:01"]);
    assert_mentions(&read_edges(&ambiguous), &["log.txt", "02/2024", "--day-first"]);
    assert_eq!(
        read_edges_with(&ambiguous, LogOptions { day_first: true, ..Default::default() }),
        "A>B:2 B>C:1 D"
    );
    assert_eq!(
        read_edges_with(&ambiguous, LogOptions { month_first: true, ..Default::default() }),
        "A>B:2 C D"
    );

    let days = build_log(["45322.5", "45322.501", "45322.502", "45322.6"]);
    assert_mentions(&read_edges(&days), &["spreadsheet", "--time-unit"]);
    assert_eq!(
        read_edges_with(
            &days,
            LogOptions { time_unit: Some(TimeUnit::Days), ..Default::default() }
        ),
        "A>B:2 B>C:1 D"
    );

    assert_mentions(
        &read_edges(&build_log(["13/1/2024", "1/13/2024", "1/1/2024", "1/1/2024"])),
        &["use one order"],
    );
    assert_mentions(
        &read_edges(&build_log([
            "2024-01-01T00:00Z",
            "2024-01-01T00:01",
            "2024-01-02",
            "2024-01-03",
        ])),
        &["zone"],
    );
    assert_mentions(
        &read_edges(&build_log(["2024-01-01", "2024-01-01", "2024-02-30", "2024-01-01"])),
        &["line 6", "2024-02-30"],
    );
    assert_mentions(&read_edges(&build_log(["1", "2", "", "4"])), &["line 6", "time"]);
    assert_mentions(
        &read_edges(&build_log(["1706745480000", "1706745540000", "1706745660", "1706749260000"])),
        &["line 6", "unit"],
    );
    assert_mentions(
        &read_edges(&build_log(["24-01-30", "24-01-31", "24-02-01", "24-02-02"])),
        &["2024-01-31"],
    );
    assert_mentions(&read_edges("user,item,time\n"), &["no events"]);
    assert_mentions(&read_edges("invoice,goods,customer\n1,2,3\n"), &["--item"]);
    assert_mentions(&read_edges("u A 5\nu B 3\n"), &["--time none"]);
}

#[test]
fn columns_are_detected_by_name_or_content() {
    for log in [
        "created_at,price,SKU,Customer ID\n2024-01-01 10:01,5,B,u\n2024-01-01 10:00,7,A,u\n",
        "u\tB\t4.0\t964982760\nu\tA\t5.0\t964982700\n",
        "2024-01-01 10:01:00 u B\n2024-01-01 10:00:00 u A\n",
        "user,item,date,time\nu,B,2024-01-01,10:01\nu,A,2024-01-01,9:59\n",
        "user,item,rating\nu,A,5\nu,A,5\nu,B,1\n",
        "u A\nu B\n",
        "u,2024-01-01 10:01:00,B,hats\nu,2024-01-01 10:00:00,A,hats\n",
        "user,item,date,time\nu,B,2024-01-01 00:00:00,15:01\nu,A,2024-01-01 00:00:00,15:00\n",
        "event_type,visitor,page,when\nview,u,B,202401011001\nview,u,A,202401011000\n",
        "user,item,date,time_spent\nu,A,2024-01-01,12:00\nu,B,2024-01-01,01:00\n",
    ] {
        assert_eq!(read_edges(log), "A>B:1", "{log}");
    }
}

#[test]
fn events_without_a_user_are_grouped_by_session_or_skipped() {
    assert_eq!(read_edges("user,item\nNA,X\n,Y\nNA,Z\n7,A\n7,\n7,B\n"), "A>B:1");
    assert_eq!(read_edges("session,user,item\n1,NA,A\n2,NA,C\n1,NA,B\n3,1,D\n"), "A>B:1 C D");
}

#[test]
fn item_graph_options_change_the_edges() {
    let log =
        "user,item,time\nr,A,0\nr,B,1\nr,A,2\nr,B,3\nr,A,4\nr,B,5\nu,A,0\nu,B,1800\nu,C,3601\n";
    let format_with =
        |options| format_edges(&build_item_graph(log, &Default::default(), &options).unwrap());
    let defaults = ItemGraphOptions::default;
    assert_eq!(format_with(defaults()), "A>B:4 B>A:2 C");
    assert_eq!(
        format_with(ItemGraphOptions { gap: "1d".into(), ..defaults() }),
        "A>B:4 B>A:2 B>C:1"
    );
    assert_eq!(format_with(ItemGraphOptions { both_directions: true, ..defaults() }), "A-B:6 C");
    assert_eq!(
        format_with(ItemGraphOptions { user_cap: Some(1), min_count: 2, ..defaults() }),
        "A>B:2 C"
    );
    assert!(ItemGraphOptions { gap: "30".into(), ..defaults() }.check().is_err());
}

#[test]
fn a_shuffled_log_gives_the_same_graph() {
    let rng = &mut Seed::new(Some(1)).rng();
    let build_row = |time| {
        format!(
            "u{} i{} {}\n",
            rng.random_range(0..3000),
            rng.random_range(0..50),
            1_700_000_000 + time
        )
    };
    let mut rows: Vec<_> = (0..20_000).map(build_row).collect();
    let build_graph = |rows: &[String]| {
        build_item_graph(&rows.concat(), &Default::default(), &Default::default()).unwrap()
    };
    let expected = build_graph(&rows);
    rows.shuffle(rng);
    assert!(expected.edge_count() > 1000 && build_graph(&rows) == expected);
}
