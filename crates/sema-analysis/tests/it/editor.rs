//! Types and definitions by place.

use sema_analysis::editor::{occurrence_at, occurrences, type_at};
use sema_analysis::{Database, File};

const SOURCE: &str = "\
from std.text import trim

enum Shape:
    Circle(radius: float)

struct Drawing:
    shapes: list[Shape]

def widest(drawing: Drawing) -> float:
    size = 0
    for shape in drawing.shapes:
        match shape:
            case Circle(radius=found): size = max(size, found)
    return size

def unfinished(drawing: Drawing):
    print(trim(\" a \"), drawing.shapes[0].)
";

fn open() -> (Database, File) {
    let mut db = Database::new();
    let file = db.set_file("main", "main.sema", SOURCE.to_owned());
    (db, file)
}

/// The offset of the `^` in a piece of the source.
fn offset(marked: &str) -> u32 {
    (SOURCE.find(&marked.replace('^', "")).unwrap() + marked.find('^').unwrap()) as u32
}

#[test]
fn names_lead_to_their_declarations() {
    let (db, file) = open();
    for (usage, declaration) in [
        ("list[^Shape]", "enum ^Shape"),
        ("drawing: ^Drawing", "struct ^Drawing"),
        ("in ^drawing", "widest(^drawing"),
        ("drawing.^shapes", "^shapes: list"),
        ("case ^Circle", "^Circle(radius: float"),
        ("Circle(^radius=", "^radius: float"),
        ("return ^size", "^size = 0"),
        ("size, ^found", "radius=^found"),
    ] {
        let (found_in, span) = occurrence_at(&db, file, offset(usage)).expect(usage).definition.resolve(&db);
        assert_eq!((found_in, span.start), (file, offset(declaration)), "{usage}");
    }
    let trim = occurrence_at(&db, file, offset("print(^trim")).unwrap().definition;
    assert_eq!(trim.resolve(&db).0.module(&db), "std.text");
    assert_eq!(occurrences(&db, file).iter().filter(|found| found.definition == trim).count(), 2);
}

#[test]
fn expressions_have_types_also_in_broken_code() {
    let (db, file) = open();
    for (place, ty) in
        [("return ^size", "float"), ("drawing.sh^apes:", "list[Shape]"), ("shapes[0]^.)", "Shape")]
    {
        assert_eq!(type_at(&db, file, offset(place)).expect(place).1.show(&db), ty, "{place}");
    }
}
