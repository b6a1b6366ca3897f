//! What a reader must keep, or leave out, for a text to mean what it did.

use super::*;
use crate::ingest::chunk::Chunker;

fn chunks(format: Format, text: &str) -> Vec<String> {
    let chunker = Chunker::new(1000, None).unwrap();
    let sections = read(format, text).unwrap().sections;
    sections.iter().flat_map(|it| chunker.split(&it.text)).map(Into::into).collect()
}

#[test]
fn front_matter_gives_title_tags_and_date_however_it_is_written() {
    for block in [
        "---\ntitle: \"Tides: a guide\"\ntags: [Sea, moon]\ndate: 2024-03-15\nlayout: post\n---",
        "\u{feff}---\r\nTitle: Tides: a guide\r\ntags:\r\n- sea\r\n- '#moon'\r\ncreated: March 15, 2024\r\norg:\r\n---",
        "---\ntitle: >\n  Tides: a\n  guide\ntags: #sea #moon\ndate: 2024-03-15 13:00:00 +0100\n...",
        "---\ntitle: 'Tides: a guide'\ntags: sea, moon\ndate: 15/3/2024\n---",
        "+++\ntitle = 'Tides: a guide'\ntags = ['sea', 'moon']\ndate = 2024-03-15\n+++",
    ] {
        let Document { sections, front_matter, warnings } =
            read(Format::Markdown, format!("{block}\nHigh at noon.")).unwrap();
        assert_eq!(front_matter.title.as_deref(), Some("Tides: a guide"), "{block}");
        assert_eq!(front_matter.tags, ["moon", "sea"], "{block}");
        assert_eq!(
            front_matter.date,
            Some(crate::testing::time("2024-03-15T12:00:00Z")),
            "{block}"
        );
        assert_eq!((sections.len(), &*sections[0].text, warnings.len()), (1, "High at noon.", 0));
    }
}

#[test]
fn other_properties_open_the_first_section_and_an_unclear_date_is_named() {
    let text = "---\nby:\n  - \"[[Ida]]\"\n  - Bo\nversion: 1.10\ncover: full, see #881\ntopics: []\ndate: 03/04/2024\n---\n# Tides\nHigh.";
    assert_eq!(
        text_of(Format::Markdown, text),
        "by: [[Ida]], Bo\nversion: 1.10\ncover: full, see #881\ndate: 03/04/2024\n# Tides\nHigh."
    );
    assert!(read(Format::Markdown, text).unwrap().warnings[0].contains("03/04/2024"));
    assert_eq!(text_of(Format::Markdown, "---\ntitle: Call Ida\n---\n"), "Call Ida");
    assert!(text_of(Format::Markdown, "---\nJust a rule\n\n---\nText").contains("Just a rule"));
}

#[test]
fn every_chunk_of_a_long_table_has_whole_rows_that_name_their_columns() {
    let rows = |row: fn(usize) -> String| String::from_iter((0..80).map(row));
    let markdown = "Fleet\n\n| Boat | Berth |\n|---|---|\n".to_owned()
        + &rows(|n| format!("| Tern {n} | Pier {n}. North |\n"));
    let html = "<p>Fleet<table><tr><th>Boat<th>Berth".to_owned()
        + &rows(|n| format!("<tr><td><p>Tern {n}</p><td>Pier {n}. North"));
    let long = "Which boat did you sail? Give its name. ".repeat(20);
    let csv = format!("{long}Boat,Berth\n") + &rows(|n| format!("Tern {n},Pier {n}. North\n"));
    for (format, text) in [(Format::Markdown, markdown), (Format::Html, html), (Format::Table, csv)]
    {
        let chunks = chunks(format, &text);
        let lines =
            chunks.iter().flat_map(|it| it.lines()).filter(|it| !["Fleet", ""].contains(it));
        let lines =
            std::collections::BTreeSet::from_iter(lines.map(|it| it.trim_start_matches(&long)));
        assert!(chunks.len() > 2 && lines.len() == 80, "{lines:?}");
        assert!(
            lines.iter().all(|it| it.starts_with("Boat: Tern") && it.ends_with("North")),
            "{lines:?}"
        );
    }
}

#[test]
fn cells_that_span_leave_the_others_in_their_columns() {
    let rows = "<tr><td rowspan=2>North<td>4<td>5<td>90<tr><td colspan=2>free<td>80".repeat(20);
    let text =
        text_of(Format::Html, format!("<table><tr><th>Pier<th colspan=2>Fee<th>Berths{rows}"));
    let expected =
        "Pier: North | Fee: 4 | Fee: 5 | Berths: 90\nPier: North | Fee: free | Berths: 80\n";
    assert_eq!(text + "\n", expected.repeat(20));
}

#[test]
fn an_image_that_is_spelled_out_leaves_only_its_description() {
    let data = format!("data:image/png;base64,{}", "iVBORw0KGgo".repeat(800));
    let markdown = format!("See ![the diagram]({data}).\n\n![[photo.jpg]]\n\n[image1]: <{data}>");
    assert_eq!(text_of(Format::Markdown, markdown), "See the diagram.");
    assert_eq!(text_of(Format::Text, format!("url({data})")), "url(data:image/png…)");
    assert_eq!(text_of(Format::Text, "GATTACA".repeat(50)).len(), 350);
}

#[test]
fn raised_and_struck_figures_stay_apart() {
    let html =
        "10<sup>6</sup>, 1<sup>st</sup>, H<sub>2</sub>O, <del>40</del><ins>55</ins>, <s>40</s>55";
    assert_eq!(text_of(Format::Html, html), "10^6, 1st, H2O, 55, ~~40~~55");
    let xml = "<p><r><t>10</t></r><r><rPr><vertAlign val='superscript'/></rPr><t>6</t></r><r><t>, </t></r>\
               <r><rPr><strike/></rPr><t>40</t></r><r><rPr><strike val='0'/></rPr><t>55</t></r></p>";
    assert_eq!(text_of(Format::Docx, docx(xml)), "10^6, ~~40~~55");
    assert_eq!(text_of(Format::Pdf, pdf(&["BT /F 10 Tf (10) Tj /F 6 Tf 4 Ts (6) Tj ET"])), "10^6");
}

#[test]
fn a_page_gives_its_main_content() {
    let content = "<h1>Tides<a class=anchor>§</a></h1><p>High at noon.</p><div class='wide toc'><div>On</div><a>this page</a></div>";
    let (before, after) = (
        "<header><a>Harbour</a><nav>Home</nav></header><aside><a>News</a></aside>",
        "<footer>Imprint</footer>",
    );
    for page in [
        format!("{before}<h1>Harbour</h1><main>{content}</main>{after}"),
        format!("<nav>Never closed<div role=main><div>{content}</div></div><p>Subscribe"),
        format!("{before}{content}<div id=sidebar><a>Links</a></div><button>Copy</button>{after}"),
        "<header><h1>Tides</h1>Home</header><main></main><article><aside>High at noon.</aside></article>".into(),
    ] {
        assert_eq!(text_of(Format::Html, &page), "Tides\n\nHigh at noon.", "{page}");
    }
    let about_menus = "<div id=menu>Soup</div><aside>Hot</aside><button>Is the soup any good?</button><p><del>Yes";
    assert_eq!(text_of(Format::Html, about_menus), "Soup\n\nHot\n\nIs the soup any good?\n\nYes");
    assert_eq!(text_of(Format::Html, "<nav>Only links</nav>"), "Only links");
}

#[test]
fn a_notebook_gives_its_cells() {
    let notebook = r##"{"cells": [{"cell_type": "markdown", "source": ["# Tides\n", "A fit."]},
        {"cell_type": "code", "source": "# no heading\nfit()", "outputs": [{"data": {"image/png": "iVBOR"}}]}]}"##;
    assert_eq!(text_of(Format::Notebook, notebook), "# Tides\nA fit.\n\n# no heading\nfit()");
    assert_refused(Format::Notebook, r#"{"worksheets": []}"#, "notebook of format 4");
}

#[test]
fn numbered_items_keep_their_numbers() {
    let html = "<ol start=2><li>a<ul><li>b</ul><li><p>c</p></ol>";
    assert_eq!(text_of(Format::Html, html), "2. a\n\nb\n\n3. c");
    let numbering = "<abstractNum abstractNumId='7'>\
        <lvl ilvl='0'><start val='1'/><numFmt val='upperRoman'/><lvlText val='Clause %1.'/></lvl>\
        <lvl ilvl='1'><start val='1'/><numFmt val='lowerLetter'/><lvlText val='(%2)'/></lvl></abstractNum>\
        <num numId='1'><abstractNumId val='7'/></num>\
        <num numId='2'><abstractNumId val='7'/><lvlOverride ilvl='0'><startOverride val='9'/></lvlOverride></num>";
    let styles = "<style styleId='A'><numPr><numId val='1'/></numPr></style><style styleId='B'><basedOn val='A'/></style>";
    let items = [
        "",
        "<ilvl val='1'/>",
        "<ilvl val='1'/>",
        "",
        "<ilvl val='1'/>",
        "<numId val='0'/>",
        "<numId val='2'/>",
    ];
    let body = items.map(|it| format!("<p><pPr><pStyle val='B'/>{it}</pPr><t>x</t></p>")).concat();
    let file = package(&[
        ("document", body.as_bytes()),
        ("numbering", numbering.as_bytes()),
        ("styles", styles.as_bytes()),
    ]);
    assert_eq!(
        text_of(Format::Docx, file).replace("\n\n", ", "),
        "Clause I. x, (a) x, (b) x, Clause II. x, (a) x, x, Clause IX. x"
    );
}

#[test]
fn an_equation_keeps_its_structure() {
    let mathml = "<math><mfrac><mn>3</mn><msqrt><mi>x</mi></msqrt></mfrac><mspace/><mo>+</mo><msup><mn>10</mn><mn>6</mn></msup></math>";
    assert_eq!(text_of(Format::Html, mathml), "3/(√(x))+10^6");
    for (math, text) in [
        ("<t>2</t><f><num><t>3</t></num><den><t>4</t></den></f>", "2 3/4"),
        (
            "<f><num><t>a+1</t></num><den><sSup><e><t>x</t></e><sup><t>2</t></sup></sSup></den></f>",
            "(a+1)/(x^2)",
        ),
        (
            "<rad><deg/><e><d><dPr><begChr val='['/><endChr val=']'/></dPr><e><t>1</t></e><e><t>2</t></e></d></e></rad>",
            "√([1, 2])",
        ),
    ] {
        assert_eq!(text_of(Format::Docx, docx(format!("<p><oMath>{math}</oMath></p>"))), text);
    }
}

fn with_composite_font(keys: &str, ordering: &str, page: &str) -> String {
    let font = format!(
        "/Subtype/Type0/BaseFont/Mincho/Encoding/Identity-H{keys}/DescendantFonts[<</Subtype/CIDFontType0\
         /CIDSystemInfo<</Registry(Adobe)/Ordering({ordering})/Supplement 0>>>>]"
    );
    pdf(&[&format!("BT /F 10 Tf {page} ET")]).replace("/Subtype/Type1/BaseFont/Helvetica", &font)
}

#[test]
fn words_stay_whole_in_columns_that_are_set_glyph_by_glyph() {
    let glyphs = (0..).zip("フェリーは六時に四番の桟橋から出発".chars()).map(|(at, letter)| {
        format!(
            "1 0 0 1 {} {} Tm <{:04x}> Tj ",
            500 - at / 12 * 18,
            700 - at % 12 * 11,
            u32::from(letter)
        )
    });
    let file = with_composite_font("/ToUnicode/Identity-H", "Identity", &String::from_iter(glyphs));
    assert_eq!(text_of(Format::Pdf, file), "フェリーは六時に四番の桟橋から出発");
}

#[test]
fn a_font_without_a_map_gives_its_letters_but_never_its_glyphs_numbers() {
    let by_collection = with_composite_font("/ToUnicode/Identity-H", "Japan1", "<0cd40e8a> Tj");
    assert_eq!(text_of(Format::Pdf, by_collection), "日本");
    let by_number =
        with_composite_font("/ToUnicode/Identity-H", "Identity", "<0037004b004800030049> Tj");
    assert_refused(Format::Pdf, by_number, "hide their letters");
}

#[test]
fn a_filled_form_gives_what_was_typed() {
    let fields = "/Annots[<</Subtype/Widget/T(name)/TU(Skipper)/V<feff005a006f00eb>>>\
        <</Subtype/Widget/AS/Yes/Parent<</T(Insured)/V/Yes>>>><</Subtype/Widget/T(Paid)/V/Off>>\
        <</Subtype/Widget/T(PIN)/Ff 8192/V(1234)>>]/Contents";
    let file = pdf(&["BT /F 10 Tf (Berth request) Tj ET"]).replace("/Contents", fields);
    assert_eq!(text_of(Format::Pdf, file), "Berth request\n\nSkipper: Zoë\nInsured: Yes");
}
