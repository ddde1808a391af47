//! Conventional column names, in lowercase and without punctuation.

/// A space-separated list of column names.
pub type Keywords = &'static str;

pub const SOURCE: Keywords = "source src from origin sender follower citing startid";
pub const TARGET: Keywords =
    "target dst dest destination tgt trg to receiver recipient followee followed cited endid";
/// In order of preference.
pub const WEIGHT: Keywords = "weight weights edgeweight combinedscore score count value strength \
                           frequency freq rating confidence similarity wt w n";
pub const RATING: Keywords = "rating ratings stars overall userrating bookrating movierating";
pub const QUANTITY: Keywords = "quantity qty plays playcount clicks views";
pub const TIME: Keywords = "time timestamp ts date datetime eventtime year";
pub const EDGE_TYPE: Keywords = "type edgetype relation relationship interaction predicate metaedge \
                                 event eventtype action behavior behaviortype";
pub const ROW_NUMBER: Keywords = "unnamed0 index indexlevel0 row edge id";
pub const NODE: Keywords = "node vertex id name";
pub const LABEL: Keywords =
    "class classes label labels category community modularityclass group cluster y target";
/// Names that may hold labels, but as often hold a feature.
pub const WEAK_LABEL: Keywords = "category";
pub const TITLE: Keywords = "title name label symbol";
pub const FEATURE: Keywords = "feature attribute";
pub const USER: Keywords = "user customer visitor session member author";
pub const ITEM: Keywords = "item product movie film book song track artist article sku paper";
pub const ENTITY: Keywords =
    "gene protein drug disease compound word person friend character page url account";
/// Each entry has the names of one node type.
const NODE_TYPES: [Keywords; 9] = [
    "user customer visitor member author person buyer client reviewer student patient actor uid",
    "session order basket cart invoice transaction playlist",
    "item product movie film book song track article sku paper video page url asin isbn stockcode \
     iid post anime game recipe",
    "artist",
    "gene protein",
    "drug compound chemical",
    "disease phenotype",
    "tag word topic genre category",
    "merchant shop store business company group course venue",
];
/// Words for a node's relation to another node of its own type.
const RELATIVES: Keywords = "friend parent child manager boss supervisor neighbor neighbour contact \
    partner follow refer related similar other next prev source target sender receiver recipient \
    citing cite reply mentor winner loser left right first second trust mention reportsto";
/// Pairs of roles that nodes of one type have.
const ROLE_PAIRS: [[&str; 2]; 5] = [
    ["buyer", "seller"],
    ["borrower", "lender"],
    ["home", "away"],
    ["customer", "supplier"],
    ["user", "owner"],
];
const OTHER_KEYWORDS: Keywords =
    "head tail subject object col start end title split part set query supplier tf regulator";

/// Removes the type annotations of RecBole and Neo4j: `user_id:token`, `:START_ID(Person)`.
pub fn strip_annotation(name: &str) -> &str {
    const TYPES: [&str; 9] =
        ["token", "float", "token_seq", "float_seq", "int", "long", "double", "string", "boolean"];
    match (name.rsplit_once(':'), name.split_once("ID(")) {
        (Some((stem, annotation)), _) if TYPES.contains(&annotation) => stem,
        (Some(_), Some((stem, _))) => &name[..stem.len() + 2],
        _ => name,
    }
}

pub fn normalize_name(name: &str) -> String {
    strip_annotation(name)
        .chars()
        .filter(|character| character.is_alphanumeric())
        .flat_map(char::to_lowercase)
        .collect()
}

/// Returns the index of `name` in `keywords`. `FromNodeId` matches `from`, and `user_id` matches
/// `user`.
pub fn rank_name(keywords: Keywords, name: &str) -> Option<usize> {
    let name = Some(normalize_name(name)).filter(|name| !name.is_empty())?;
    let is_match = |keyword| {
        let remainder = name.strip_prefix(keyword);
        remainder
            .is_some_and(|rest| ["", "id", "name", "node", "nodeid", "nodename"].contains(&rest))
            || name.strip_suffix(keyword).is_some_and(|rest| ["id", "node"].contains(&rest))
    };
    keywords.split_whitespace().position(is_match)
}

pub fn matches_keywords(keywords: Keywords, name: &str) -> bool {
    rank_name(keywords, name).is_some()
}

/// Returns whether `name` matches any keyword list. Single letters are excluded, because they are
/// often node names.
pub fn is_known_column_name(name: &str) -> bool {
    let keyword_lists = [
        SOURCE,
        TARGET,
        WEIGHT,
        QUANTITY,
        TIME,
        EDGE_TYPE,
        ROW_NUMBER,
        NODE,
        LABEL,
        FEATURE,
        USER,
        ITEM,
        ENTITY,
        RELATIVES,
        OTHER_KEYWORDS,
    ];
    name.len() > 1
        && keyword_lists.iter().chain(&NODE_TYPES).any(|keywords| matches_keywords(keywords, name))
        || has_id_suffix(name) && !name.contains(|character: char| character.is_ascii_digit())
}

/// Returns whether `name` ends with the word `id`, as in `shop_id` and `shopId`, but not `David`.
pub fn has_id_suffix(name: &str) -> bool {
    let name = strip_annotation(name);
    let is_camel_case = |stem: &str| stem.ends_with(char::is_lowercase);
    ["Id", "ID"].iter().any(|suffix| name.strip_suffix(suffix).is_some_and(is_camel_case))
        || ["_id", " id", ".id", "-id"].iter().any(|suffix| name.to_lowercase().ends_with(suffix))
}

/// Returns whether `name` is that of a column of node IDs, such as `user` or `shop_id`.
pub fn is_entity_name(name: &str) -> bool {
    has_id_suffix(name) || find_node_type(name).is_some() || matches_keywords(ENTITY, name)
}

/// Returns the names of the node type that `name` denotes, if it is a known one.
pub fn list_synonyms(name: &str) -> Keywords {
    find_node_type(name).map_or("", |index| NODE_TYPES[index])
}

/// Returns whether the common `stem` of a pair of columns denotes nodes.
pub fn is_node_stem(stem: &str) -> bool {
    is_entity_name(stem)
        || matches_keywords(NODE, stem)
        || matches_keywords("entity address airport station ip index", stem)
}

pub fn is_relative(name: &str) -> bool {
    let name = normalize_name(name);
    RELATIVES.split_whitespace().any(|word| name.contains(word))
}

/// Returns whether both names denote one node type, as `item`, `item_id` and `productId` do.
pub fn are_synonyms(first: &str, second: &str) -> bool {
    get_stem(first) == get_stem(second)
        || find_node_type(first).is_some_and(|id| find_node_type(second) == Some(id))
}

fn get_stem(name: &str) -> String {
    normalize_name(name).trim_end_matches("id").into()
}

fn find_node_type(name: &str) -> Option<usize> {
    NODE_TYPES.iter().position(|keywords| matches_keywords(keywords, name))
}

/// Returns whether two columns have one node type by their names, or `None` if these do not tell.
pub fn have_same_type(first: &str, second: &str) -> Option<bool> {
    if let (Some(first), Some(second)) = (find_node_type(first), find_node_type(second)) {
        return Some(first == second);
    }
    let stems = [first, second].map(get_stem);
    // `payer` and `payee`, or `paper` and `cited_paper`.
    let [first_root, second_root] =
        stems.each_ref().map(|stem| stem.trim_end_matches(['e', 'r', 'd']));
    let has_roles =
        |roles: &[&str; 2]| roles.iter().all(|role| stems.iter().any(|stem| stem.contains(role)));
    let are_related = first_root == second_root
        || ROLE_PAIRS.iter().any(has_roles)
        || stems[0].contains(&stems[1])
        || stems[1].contains(&stems[0]);
    let is_named_pair = has_endpoint_names(&[first.into(), second.into()])
        || find_shared_stem(first, second).is_some();
    (are_related || is_named_pair || is_relative(first) || is_relative(second)).then_some(true)
}

/// Returns the common stem of a pair such as `protein1` and `protein2`, `Gene A` and `Gene B`, or
/// `from_address` and `to_address`.
pub fn find_shared_stem(first: &str, second: &str) -> Option<String> {
    const MARKERS: &str = "1/2 0/1 a/b x/y i/j u/v source/target source/destination src/dst \
        src/dest src/tgt from/to origin/destination origin/dest start/end subject/object head/tail \
        row/col row/column";
    let (first, second) = (normalize_name(first), normalize_name(second));
    MARKERS.split_whitespace().find_map(|markers| {
        let (first_marker, second_marker) = markers.split_once('/')?;
        let is_word = first_marker.len() > 1;
        let before = first.strip_suffix(first_marker).zip(second.strip_suffix(second_marker));
        let after = first.strip_prefix(first_marker).zip(second.strip_prefix(second_marker));
        let after = after.filter(|stems| is_word || ["id", "index", "name"].contains(&stems.0));
        let (stem, _) = before.into_iter().chain(after).find(|stems| stems.0 == stems.1)?;
        (is_word || stem.starts_with(char::is_alphabetic)).then(|| stem.to_owned())
    })
}

/// Returns whether `names` includes both a source and a target column.
pub fn has_endpoint_names(names: &[String]) -> bool {
    [SOURCE, TARGET]
        .iter()
        .all(|keywords| names.iter().take(32).any(|name| matches_keywords(keywords, name)))
}
