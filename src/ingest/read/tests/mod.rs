mod meaning;

use std::io::{Cursor, Write};

use proptest::prelude::*;

use super::*;
use crate::ingest::tests::fixture;

fn read(format: Format, bytes: impl AsRef<[u8]>) -> Result<Document, Problem> {
    parse(bytes.as_ref().to_vec(), format, None, &())
}

#[track_caller]
fn text_of(format: Format, bytes: impl AsRef<[u8]>) -> String {
    let sections = read(format, bytes).unwrap().sections;
    sections.into_iter().map(|section| section.text).collect::<Vec<_>>().join("\n--\n")
}

#[track_caller]
fn assert_refused(format: Format, bytes: impl AsRef<[u8]>, cause: &str) {
    let problem = read(format, bytes).unwrap_err().to_string();
    assert!(problem.contains(cause), "{problem}");
}

fn headings(document: &Document) -> Vec<&str> {
    document.sections.iter().map(|section| section.heading.as_deref().unwrap_or("")).collect()
}

fn docx(xml: impl AsRef<[u8]>) -> Vec<u8> {
    package(&[("document", xml.as_ref())])
}

fn package(parts: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let options = zip::write::SimpleFileOptions::default().compression_level(Some(1));
    for (name, xml) in parts {
        zip.start_file(format!("word/{name}.xml"), options).unwrap();
        zip.write_all(xml).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// A PDF without a cross-reference table, as viewers accept it. `/Loop` is a form that draws itself.
fn pdf(pages: &[&str]) -> String {
    let stream =
        |keys, data: &str| format!("<<{keys}/Length {}>>stream\n{data}\nendstream", data.len());
    let resources = "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>\
                     /XObject<</Loop 3 0 R>>>>";
    let kids: String = (0..pages.len()).map(|page| format!("{} 0 R ", 4 + 2 * page)).collect();
    let mut objects = vec![
        "<</Type/Catalog/Pages 2 0 R>>".to_owned(),
        format!(
            "<</Type/Pages/Kids[{kids}]/Count {}/MediaBox[0 0 600 800]{resources}>>",
            pages.len()
        ),
        stream("/Subtype/Form/BBox[0 0 9 9]", "/Loop Do"),
    ];
    for page in pages {
        objects.push(format!("<</Type/Page/Parent 2 0 R/Contents {} 0 R>>", objects.len() + 2));
        objects.push(stream("", page));
    }
    let body: String =
        (1..).zip(objects).map(|(id, it)| format!("{id} 0 obj\n{it}\nendobj\n")).collect();
    format!("%PDF-1.4\n{body}trailer\n<</Root 1 0 R>>\n%%EOF\n")
}

#[test]
fn text_reads_the_same_however_it_was_saved() {
    let clean = "Zoë sails at six.\n\n  Bring a coat.";
    for saved in [
        "\u{feff}Zoë sails at six.\r\n\r\n  Bring a coat.\r\n",
        "Zoë sails at six.\r\r  Bring a coat.",
        "\nZoe\u{308} sails\u{a0}at six. \n \n\n  Bring a coat.\n\n",
        "\x1b[32mZoë\x1b[0m sails at six.\0\n\n  Bring a coat.",
    ] {
        assert_eq!(text_of(Format::Text, saved), clean, "{saved:?}");
    }
}

#[test]
fn markdown_is_cut_at_real_headings_only() {
    let text = "Notes\n\n# Guide\n\n## Install *now*\n\n```sh\n# no heading\n```\n\n\
                > # quoted\n\nLinux\n-----\n\nUse apt.\n\n# Help\nAsk.";
    let document = read(Format::Markdown, text).unwrap();
    assert_eq!(headings(&document), ["", "Guide > Install now", "Guide > Linux", "Help"]);
    let texts: Vec<_> = document.sections.iter().map(|section| section.text.as_str()).collect();
    assert_eq!(texts.join("\n\n"), text);
}

#[test]
fn html_gives_what_a_browser_shows() {
    let html = "<title>Tides</title><style>p{}</style><script>if (a<b) '</p>'</script><!-- no -->
        <h1>Tides</h1><p>High <b>wat</b>er\n  &amp; low<p><img alt='A chart'><ul><li>one<li>two</ul>
        <h2>Table</h2><table><tr><th>Day<th>Metres<tr><td>Mon<td>4</table><pre>a\n  b</pre>";
    assert_eq!(headings(&read(Format::Html, html).unwrap()), ["Tides", "Tides > Table"]);
    assert_eq!(
        text_of(Format::Html, html),
        "Tides\n\nHigh water & low\n\nA chart\n\none\ntwo\n--\nTable\n\nDay | Metres\nMon | 4\n\na\n  b"
    );
}

#[test]
fn a_declared_charset_counts_unless_the_bytes_are_unicode() {
    let head = b"<meta charset=koi8-r><p>".as_slice();
    assert_eq!(text_of(Format::Html, [head, b"\xe4\xc1"].concat()), "Да");
    assert_eq!(text_of(Format::Html, [head, "Да".as_bytes()].concat()), "Да");
}

#[test]
fn json_values_keep_their_path_and_every_digit() {
    let json = r#"{"port":{"id":123456789012345678901234567890,"fee":1.10},"none":[],
                   "boats":[{"name":"Zo\u00eb"},{"name":null}]}"#;
    assert_eq!(
        text_of(Format::Json, json),
        "boats.name: Zoë\n\nboats.name: null\n\nnone: []\nport.fee: 1.10\n\
         port.id: 123456789012345678901234567890"
    );
    assert_eq!(text_of(Format::Json, "{\"a\":1}\n{\"a\":2}\n"), "a: 1\n\na: 2");
}

#[test]
fn json_may_have_comments_but_not_be_cut_off() {
    let document = read(Format::Json, "// top\n{\"url\": \"http://x,]\", /* y */}").unwrap();
    assert_eq!(document.sections[0].text, "url: http://x,]");
    assert!(document.warnings[0].contains("comments"));
    assert_eq!(text_of(Format::Json, r#"["a NaN", -Infinity]"#), "a NaN\n-Infinity");
    assert_refused(Format::Json, "/*\n*/{\"a\": 1,\n\"b\":", "line 3");
}

#[test]
fn tables_read_the_same_however_they_were_saved() {
    let clean = "boat: Tern | note: slow, old | fee: 4\nboat: Gull | fee: 5";
    for saved in [
        "boat,note,fee\nTern,\"slow, old\",4\nGull,,5\n",
        "boat;note;fee\r\nTern;slow, old;4\r\n\r\nGull;;5\r\n;;\r\n",
        "boat\tnote\tfee\t\nTern\tslow, old\t4\t\nGull\t\t5\t",
        "sep=;\nboat;note;fee\nTern;slow, old;4\nGull;;5",
        "boat, note, fee\nTern, \"slow,\nold\", 4\nGull, , 5",
        "```csv\nboat,note,fee\nTern,\"slow, old\",4\nGull,,5\n```\n",
    ] {
        assert_eq!(text_of(Format::Table, saved), clean, "{saved:?}");
    }
}

#[test]
fn column_names_are_found_below_a_title_and_never_made_of_data() {
    let titled = read(Format::Table, "Fleet,,\n,,\nboat,crew,fee\nTern,2,4\n").unwrap();
    assert_eq!(titled.sections[0].text, "Fleet\nboat: Tern | crew: 2 | fee: 4");
    assert!(titled.warnings[0].contains("boat, crew, fee"));
    assert_eq!(text_of(Format::Table, "Tern,4\nGull,5"), "Tern | 4\nGull | 5");
    assert_eq!(text_of(Format::Table, "boat,fee"), "boat | fee");
    assert_eq!(text_of(Format::Table, "note\nslow, old\nfast"), "note\nslow, old\nfast");
    assert_refused(Format::Table, "boat,fee\n\"Tern,4\nGull,5\n", "line 2 is never closed");
}

#[test]
fn a_word_document_keeps_its_headings_and_tables() {
    let document = read(Format::Docx, fixture("guide.docx")).unwrap();
    assert_eq!(
        headings(&document),
        ["Harbour guide > Ferries", "Harbour guide > Ferries > Winter"]
    );
    assert_eq!(
        document.sections[0].text,
        "Harbour guide\n\nFerries\n\nThe first ferry leaves at six from pier 4. Zoë sells tickets & \
         coffee at the office.\n\nRoute | Minutes\nNorth Isle | 45"
    );
}

#[test]
fn tracked_changes_read_as_accepted() {
    let xml = "<w:p><w:r><w:t>at </w:t></w:r><w:del><w:r><w:delText>five</w:delText></w:r></w:del>\
               <w:moveFrom><w:t>old</w:t></w:moveFrom><w:ins><w:r><w:t>s&#105;x</w:t></w:r></w:ins></w:p>";
    assert_eq!(text_of(Format::Docx, docx(xml)), "at six");
}

#[test]
fn broken_word_documents_name_their_fault() {
    let whole = fixture("guide.docx");
    assert_refused(Format::Docx, &whole[..whole.len() / 2], "not valid DOCX");
    assert_refused(Format::Docx, docx("<w:p><w:t>half"), "cut off");
    assert_refused(Format::Docx, b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "encrypted");
}

#[test]
fn a_pdf_gives_its_words_by_page() {
    let sections = read(Format::Pdf, fixture("guide.pdf")).unwrap().sections;
    assert_eq!(sections.iter().map(|it| it.page).collect::<Vec<_>>(), [Some(1), Some(2)]);
    assert!(sections[0].text.contains("The first ferry leaves at six from pier 4. Zoë sells"));
    assert!(sections[1].text.ends_with("Ice closes the inner basin in January."));
    assert_eq!(
        text_of(Format::Pdf, fixture("restricted.pdf")),
        "The vault is behind the chart room."
    );
}

#[test]
fn gaps_on_a_page_become_spaces_and_broken_words_are_joined() {
    let page = "BT /F 10 Tf 2 Tr 50 700 Td [(T) 80 (wo) -280 (har-)] TJ 0 -12 Td (bours) Tj \
                0 -30 Td (Next) Tj ET";
    assert_eq!(text_of(Format::Pdf, pdf(&[page])), "Two harbours\n\nNext");
}

#[test]
fn pages_without_text_are_named() {
    let document = read(Format::Pdf, pdf(&["", "BT /F 9 Tf 3 Tr (Recognised) Tj ET"])).unwrap();
    assert_eq!(
        (document.sections[0].text.as_str(), document.sections[0].page),
        ("Recognised", Some(2))
    );
    assert_eq!(document.warnings, ["no text was found on page 1"]);
}

#[test]
fn pdfs_that_give_no_text_say_why() {
    assert_refused(Format::Pdf, fixture("scanned.pdf"), "no text was found");
    assert_refused(Format::Pdf, fixture("encrypted.pdf"), "encrypted");
    assert_refused(Format::Pdf, "<html>Not found</html>", "not valid PDF");
    assert_refused(Format::Pdf, pdf(&["/Loop Do"]), "no text was found");
    let whole = fixture("guide.pdf");
    for tenths in 1..10 {
        assert_refused(Format::Pdf, &whole[..whole.len() * tenths / 10], "cut off");
    }
}

#[test]
fn deep_nesting_overflows_no_stack() {
    let nested =
        |open: &str, text, close: &str| open.repeat(100_000) + text + &close.repeat(100_000);
    assert_eq!(text_of(Format::Html, nested("<div><b>", "deep", "")), "deep");
    assert_eq!(text_of(Format::Docx, docx(nested("<p>", "<t>deep</t>", "</p>"))), "deep");
    assert!(text_of(Format::Markdown, nested(">", "deep", "")).ends_with("deep"));
    assert_refused(Format::Json, nested("[", "1", "]"), "64 levels");
}

#[test]
fn small_files_that_unfold_past_the_limit_are_refused() {
    let name = "n".repeat(1 << 20);
    let json = format!("{{\"{name}\":[{}0]}}", "0,".repeat(200));
    let table = format!("{},b\n{}", &name[..1 << 16], "1,2\n".repeat(2000));
    let headings = (1..6).map(|level| format!("{} {}\n", "#".repeat(level), &name[..120]));
    let markdown = headings.collect::<String>() + &"###### a\nb\n".repeat(200_000);
    assert_eq!(read(Format::Markdown, markdown).unwrap_err(), Problem::TooLarge);
    let zip = docx(vec![b' '; limits::INGEST_BYTES + 1]);
    for (format, bytes) in
        [(Format::Json, json.into()), (Format::Table, table.into()), (Format::Docx, zip)]
    {
        assert_eq!(read(format, bytes).unwrap_err(), Problem::TooLarge, "{format:?}");
    }
}

proptest! {
    #![proptest_config(crate::testing::seeded(200))]

    #[test]
    fn any_text_is_read_tidily_or_refused(
        text in r#"(sep=|```|---\n|<table><th>|<main>|<sup>|\||<h1>|</?p>|<svg>|[-=#>*\[\]{}",;:/\\\t\r\n ]|[a-cé杭0-9\x00]){0,60}"#
    ) {
        for format in [Format::Text, Format::Markdown, Format::Html, Format::Json, Format::Table] {
            for section in read(format, &text).into_iter().flat_map(|document| document.sections) {
                prop_assert_eq!(tidy::text(&section.text), section.text);
            }
        }
    }
}
