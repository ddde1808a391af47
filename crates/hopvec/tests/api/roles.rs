//! The choice of columns: by option, by name, and by position only where that is unambiguous.

use hopvec::io::read_titles;
use hopvec::{AttributeOptions, Names, Progress, ReadOptions};

use crate::attributes::{format_entries, read_features, read_labels};
use crate::helpers::{assert_mentions, format_edges, read_edges, read_with, with_file};

fn format_rows(header: &str, row_count: usize, format_row: impl Fn(usize) -> String) -> String {
    format!("{header}\n{}", String::from_iter((0..row_count).map(|row| format_row(row) + "\n")))
}

fn read_with_options(content: &str, options: ReadOptions) -> String {
    read_with("g.txt", content, &options)
        .map_or_else(|error| error.to_string(), |(graph, _)| format_edges(&graph))
}

fn choose(source: &str, target: &str) -> ReadOptions {
    ReadOptions { source: Some(source.into()), target: Some(target.into()), ..Default::default() }
}

#[test]
fn endpoints_are_found_among_other_columns() {
    for content in [
        "id,predicate,provider,subject,object\n1,p,x,a,b\n2,p,x,b,c",
        ":START_ID(Person),role,:END_ID(Film),:TYPE\na,lead,b,IN\nb,extra,c,IN",
        "ENTITYA,TYPEA,IDA,ENTITYB,TYPEB,IDB\na,t,P1,b,t,P2\nb,t,P2,c,t,P3",
        "relation,x_id,x_type,y_id,y_type\nr,a,t,b,t\nr,b,t,c,t",
        "hash,block,from_address,to_address\nh1,7,a,b\nh2,7,b,c",
        "who,whom,lat1,lat2,start,end\na,b,1,2,3,4\nb,c,2,3,4,5",
        "id,parent_id,name\na,b,Ann\nb,c,Bob",
        "a\tlikes\tb\nb\tlikes\tc",
        "2024-01-31,a,b\n2024-02-01,b,c",
        "employee,manager,team_id,office_id\na,b,1,2\nb,c,1,2",
    ] {
        assert_eq!(read_edges("g.txt", content), "a-b b-c", "{content}");
    }
    for content in [
        "timestamp,visitorid,event,itemid\n1700000000,u,view,a\n1700000001,v,buy,a",
        "user_id:token\titem_id:token\ttimestamp:float\nu\ta\t1700000000\nv\ta\t1700000001",
        "title,genre,user_id,item_id\nUp,fun,u,a\nUp,fun,v,a",
    ] {
        assert_eq!(read_edges("g.txt", content), "a-u a-v", "{content}");
    }
    assert_eq!(read_edges("g.txt", "01\tin\t02\n02\tof\t03\n03\tin\t04"), "01-02 02-03 03-04");
    assert_eq!(read_edges("g.txt", "source,target\n1.0,2\n2.0,3"), "1-2 2-3");
}

#[test]
fn ambiguous_endpoints_are_refused_with_the_columns_and_options() {
    let payments =
        format_rows("payment_id,card,till", 30, |row| format!("p{row},c{},t{}", row % 2, row % 3));
    assert_mentions(
        &read_edges("g.csv", payments),
        &[r#"the columns are "payment_id", "card", "till""#, r#"--source "card" --target "till""#],
    );
    assert_mentions(&read_edges("g.csv", "hr,a,b\nit,b,c"), &["--source 2 --target 3"]);
    assert_mentions(
        &read_edges("g.csv", "order_id,customer_id,product_id\no,c,p"),
        &[r#"--source "customer_id""#],
    );
    assert_mentions(&read_edges("g.txt", "0 1 2 3 4\n1 2 3 4 5"), &["transpose"]);
    let counts = "shopper,tea,jam,oil\nann,3,1,2\nbob,2,5,1\ncy,4,2,2\ndi,1,1,7";
    assert_mentions(&read_edges("g.csv", counts), &["--format matrix"]);
    let as_matrix = ReadOptions { format: Some("matrix".into()), ..Default::default() };
    assert_mentions(&read_with_options(counts, as_matrix), &["column:oil-row:di:7"]);
}

#[test]
fn options_select_a_header_and_imply_no_distant_weight() {
    assert_eq!(
        read_with_options("#Nr\tSymbol\tCompound\n15\ta\tb", choose("Symbol", "Compound")),
        "a-b"
    );
    assert_eq!(read_with_options("who,whom\na,b", choose("who", "whom")), "a-b");
    assert_mentions(&read_with_options("X,7,a,1001,b,1002,E", choose("3", "5")), &["--weight 6"]);
    assert_eq!(read_with_options("a,r,b,2", choose("1", "3")), "a-b:2");
}

#[test]
fn users_and_items_with_equal_ids_are_two_nodes() {
    let content = "user_id,movieId\n1,1\n2,1";
    assert_eq!(read_edges("g.csv", content), "movieId:1-user_id:1 movieId:1-user_id:2");
    let unipartite = || ReadOptions { unipartite: true, ..Default::default() };
    assert_eq!(read_with_options(content, unipartite()), "1-1 1-2");
    assert_eq!(read_edges("g.csv", "user_id,movieId\nu,a"), "a-u");
    for header in ["payer_id,payee_id", "paper_id,cited_paper_id", "employee_id,manager_id"] {
        assert_eq!(read_edges("g.csv", format!("{header}\n1,2\n2,3")), "1-2 2-3", "{header}");
    }
    assert_mentions(
        &read_edges("g.csv", "ship_id,port_id\n1,2\n2,3"),
        &["--unipartite", "--bipartite"],
    );
}

#[test]
fn column_types_come_from_all_rows() {
    let late_text =
        format_rows("node,city", 400, |row| format!("n{row},{}", ["", "Oslo"][row / 399]));
    assert_eq!(format_entries(&read_features("f.csv", &late_text).unwrap().0), "n399/city=Oslo");
    let melted =
        format_rows("node,variable,value", 800, |row| format!("n{},v{},2", row % 400, row / 400));
    assert!(read_features("f.csv", &melted).unwrap().0.columns().iter().eq(["v0", "v1"]));
    let late_lists = format_rows("n,x", 300, |row| format!("n{row},x")) + "last,x,y";
    assert_eq!(read_labels("l.csv", &late_lists).unwrap().columns().len(), 2);
    let late_weights = format_rows("source,target,weight", 300, |_| "a,b,".into()) + "b,c,2";
    assert_mentions(&read_edges("g.csv", late_weights), &["line 2", "not a number"]);
}

#[test]
fn formatted_numbers_dates_and_lists_are_numeric_features() {
    let content = "node;price;share;income;joined;member;bits;tags\n\
                   a;$1,200.50;50%;1\u{a0}200,5;1970-01-03;True;0,0,1;['x', 'y']\n\
                   b;$3.00;-;7;1970-01-02 12:00;False;1,0,0;['y']";
    assert_eq!(
        format_entries(&read_features("f.csv", content).unwrap().0),
        "a/bits2 a/income:1200.5 a/joined:2 a/member a/price:1200.5 a/share:0.5 a/tags=x a/tags=y \
         b/bits0 b/income:7 b/joined:1.5 b/price:3 b/share:0.5 b/tags=y"
    );
    let read_error = |content| read_features("f.tsv", content).unwrap_err().to_string();
    assert_mentions(
        &read_error("node\tv\na\t[1.5, 2]\nb\t[3]"),
        &["line 3", "1 numbers where another has 2"],
    );
    assert_mentions(&read_error("node\tday\tn\na\t01/02/2024\t1"), &["day or the month"]);
}

#[test]
fn missing_markers_and_display_names_are_not_labels() {
    let labels = read_labels("l.csv", "node,label\na,red\nb,NA\nc,\\N\nd,-").unwrap();
    assert_eq!(format_entries(&labels), "a/red d/-");
    let gephi = format_rows("Id,Label,genre", 40, |row| format!("{row},Title {row},g{}", row % 2));
    assert!(read_labels("l.csv", &gephi).unwrap().columns().iter().eq(["g0", "g1"]));
}

#[test]
fn a_misspelt_label_column_is_an_error_and_a_category_is_a_feature() {
    let content = "node,category,fraud\na,tea,1\nb,tea,0";
    let read = |name: &str| {
        let options = AttributeOptions { label_column: Some(name.into()), ..Default::default() };
        with_file("f.csv", content, |path| {
            hopvec::read_features(path, &options, &Progress::default())
        })
    };
    assert!(read("fraud").unwrap().0.columns().iter().eq(["category=tea"]));
    assert_mentions(&read("fruad").unwrap_err().to_string(), &["no column \"fruad\"", "\"fraud\""]);
}

#[test]
fn titles_come_from_the_chosen_or_named_column() {
    let nodes = Names::from_unique(["user:1", "page:1"]).unwrap();
    let read = |column| {
        let content = "page_id,external_id,page_name,topic\n1,900,Home,misc";
        let (options, progress) = Default::default();
        let result = with_file("n.csv", content, |path| {
            read_titles(path, &nodes, column, &options, &progress)
        });
        let titles = result.unwrap().0;
        [0, 1].map(|node| titles.get(node).map(String::from))
    };
    assert_eq!(read(None), [None, Some("Home".into())]);
    assert_eq!(read(Some("topic")), [None, Some("misc".into())]);
}

#[test]
fn a_named_pair_has_priority_only_without_a_rival() {
    for content in [
        "row,col,data\na,b,x\nb,c,x",
        "t,i,j,k\n1,a,b,7\n2,b,c,8",
        "id,cites,year\na,b,1\nb,c,2",
        "Winner,Loser\na,b\nb,c",
    ] {
        assert_eq!(read_edges("g.csv", content), "a-b b-c", "{content}");
    }
    for (content, suggestion) in [
        ("person,company,from,to\na,b,2001,2002", "person"),
        ("src_port,dst_port,src_ip,dst_ip\n1,2,a,b", "src_ip"),
        ("id,name,manager_id\n1,Ann,2\n2,Bob,1", "id"),
        ("VendorID,passengers,PULocationID,DOLocationID\n1,3,70,80\n1,4,81,71", "PULocationID"),
    ] {
        assert_mentions(&read_edges("g.csv", content), &[&format!("--source {suggestion:?}")]);
    }
    for header in ["product_id,promotion_id", "customer_id,seller_id", "uid,iid", "userid,postid"] {
        assert_ne!(read_edges("g.csv", format!("{header}\n1,1\n1,2")), "1-1 1-2", "{header}");
    }
    let lists = "source\ttarget\tweight\tpapers\na\tb\t1.125\t101,2033";
    assert_eq!(read_edges("g.tsv", lists), "a-b:1.125");
}

#[test]
fn the_node_column_does_not_depend_on_row_order_or_on_a_descriptive_column() {
    for (content, expected) in [
        (",group,split\n5,1,x\n3,2,x", "3/2 5/1"),
        (",login,label\n2,z,p\n0,x,q\n1,y,p", "x/q y/p z/p"),
        (",uid,label\n0,7,p\n1,9,q", "7/p 9/q"),
        ("user_id,label,id\n7,p,1\n9,q,2", "7/p 9/q"),
        ("community,member\np,a\np,b", "a/p b/p"),
        ("label,split\np,train\np,test", "0/p 1/p"),
        ("Id,Label,modularity_class\n1,1,p\n2,2,p", "1/p 2/p"),
    ] {
        let entries = format_entries(&read_labels("l.csv", content).unwrap());
        assert_eq!(
            Vec::from_iter(std::collections::BTreeSet::from_iter(entries.split(' '))).join(" "),
            expected,
            "{content}"
        );
    }
    let permuted = format_rows(",nr,size", 30, |row| format!("{row},{},5", 7 * row % 30));
    let repeated = "node,age,income\na,30,100\nb,40,200\na,30,100";
    let with_total = "node,age,income\na,30,1\nb,40,2\nTotal,70,3";
    for (content, cause) in
        [(&*permuted, "--node-column"), (repeated, "\"a\""), (with_total, "sum")]
    {
        assert_mentions(&read_features("f.csv", content).unwrap_err().to_string(), &[cause]);
    }
    let id_lists = read_features("f.tsv", "node\ttags\na\t[1, 5]\nb\t[5]").unwrap().0;
    assert_eq!(format_entries(&id_lists), "a/tags=1 a/tags=5 b/tags=5");
}

#[test]
fn a_copy_of_the_labels_with_missing_values_or_zero_rows_is_refused() {
    let labels = format_rows("node,label", 60, |row| format!("{row},{}", row % 3));
    let labels = read_labels("l.csv", &labels).unwrap();
    let exclude = |format_cells: fn(usize) -> String| {
        let content = format_rows("node,k,other", 60, |row| format!("{row},{}", format_cells(row)));
        read_features("f.csv", &content).unwrap().0.exclude_labels(&labels)
    };
    assert!(
        exclude(|row| format!("{},0.5", if row == 4 { "" } else { ["0", "1", "2"][row % 3] }))
            .is_err()
    );
    assert!(
        exclude(|row| format!("{},0.5", if row < 6 { "" } else { ["a", "b", "c"][row % 3] }))
            .is_err()
    );
    assert!(exclude(|row| format!("{},{}", row % 3, row % 3 * row)).is_err());
    assert!(exclude(|row| format!("{},0.5", (row + row / 55) % 3)).is_ok());
}
