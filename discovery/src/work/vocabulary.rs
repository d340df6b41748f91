//! The words by which publishers label their files, in the main publishing languages.

use url::Url;

use super::identity::plain;
use crate::pattern;

pub(super) fn ends_in_pdf(url: &Url) -> bool {
    url.path().split(';').next().is_some_and(|path| path.to_ascii_lowercase().ends_with(".pdf"))
}

pub(super) fn url_says_pdf(url: &Url) -> bool {
    pattern!(r"[/.=_-](?:[ei]|get|show|view|download|full)?pdf(?:ft|plus|direct)?(?:$|[/?&;._+-])")
        .is_match(&plain(url))
}

pub(super) fn url_says_download(url: &Url) -> bool {
    pattern!(r"download|bitstream|viewcontent|/(?:get)?files?/|/attachments?/|fulltext|getfile").is_match(&plain(url))
        && !is_page(url)
}

fn extension(url: &Url) -> String {
    let name = url.path().rsplit('/').next().unwrap_or_default();
    name.rsplit_once('.').map(|(_, extension)| extension.to_ascii_lowercase()).unwrap_or_default()
}

fn is_page(url: &Url) -> bool {
    matches!(extension(url).as_str(), "html" | "htm")
}

pub(super) fn is_image(url: &Url) -> bool {
    matches!(extension(url).as_str(), "png" | "jpg" | "jpeg" | "gif" | "tif" | "tiff" | "svg" | "webp" | "eps")
}

/// Whether the name of `url` shows that it is a file, and not a PDF.
pub(super) fn is_other_file(url: &Url) -> bool {
    is_image(url) || pattern!(r"^(?:zip|gz|tar|7z|csv|tsv|txt|xlsx?|docx?|pptx?|rtf|mp[34]|mov|avi|webm|ogv|wav|ris|bib|enw|xml|json|cif|epub|fasta|r|py)$").is_match(&extension(url))
}

pub(super) fn says_pdf(label: &str) -> bool {
    pattern!(r"(?:^|[^a-z])pdf(?:$|[^a-z])").is_match(label)
}

pub(super) fn says_download(label: &str) -> bool {
    pattern!(r"download|herunterladen|télécharge|descarga|baixar|scarica|pobierz|stáhnout|indir|unduh|ladda ner|скачать|завантажити|下载|下載|ダウンロード|다운로드|تحميل|(?:view|visualizar|voir|ver)/ ?(?:open|abrir|ouvrir)|last ned|lataa|letölt|tải|دانلود|λήψη|descarc|preuzmi").is_match(label)
}

pub(super) fn says_full_text(label: &str) -> bool {
    pattern!(
        r"full[ -]?(?:text|article|paper)|volltext|texte intégral|texto (?:completo|integral)|testo (?:completo|integrale)|volledige tekst",
        r"|pełny tekst|teljes szöveg|tam metin|полный текст|全文|本文|원문|النص الكامل|(?:accepted|submitted|published) (?:version|manuscript)",
    )
    .is_match(label)
}

/// Whether a label says only that here is the file, as in "Download PDF (2 MB)", and names no other thing.
pub(super) fn is_generic(label: &str) -> bool {
    let words = pattern!(
        r"^(?:pdf|a|epub|xml|html|download(?:s|able)?|view|open|opens|get|read|save|print|printable|show|access|free|click|here|full|fulltext|text",
        r"|article|paper|manuscript|preprint|postprint|thesis|dissertation|chapter|report|document|file|version|format|accepted|submitted",
        r"|published|author|authors|final|main|complete|original|high|low|hi|res|resolution|adobe|acrobat|application|icon|link|links|external",
        r"|the|this|as|in|of|to|for|or|with|new|window|tab|now|online|only|s|k|m|kb|mb|kib|mib|ko|mo|bytes|pages?|pp|size",
        r"|english|en|deutsch|français|español|españa|português|brasil|italiano|русский|中文",
        r"|herunterladen|volltext|artikel|als|öffnen|anzeigen|datei|dokument|den|télécharger|téléchargement|texte|intégral|le|l|au|fichier|lire",
        r"|descargar|descarga|texto|completo|integral|artículo|el|ver|archivo|baixar|artigo|o|em|arquivo|scarica|testo|integrale|articolo|il",
        r"|downloaden|volledige|tekst|pobierz|pełny|artykuł|stáhnout|indir|tam|metin|makale|unduh|ladda|ner|скачать|завантажити|полный|текст",
        r"|статью|статьи|файл|мб|кб|تحميل|النص|الكامل|copy|reprint|galley|visualizar|abrir|voir|ouvrir|last|ned|lataa|teljes|szöveg|tải|xuống|دانلود|(?:pdf|查看|下载|下載|全文|本文|ダウンロード|を|다운로드|원문)+)$",
    );
    let all: Vec<&str> = label.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).collect();
    // What follows "PDF" is usually a language, and "Download … as PDF" has some name for the work between.
    let is_formula = match all[..] {
        ["pdf", ..] => all.len() <= 4 && label[3..].trim_start().starts_with(['(', '[']),
        [first, "this" | "the", .., "pdf"] => says_download(first) && all.len() <= 7,
        _ => false,
    };
    is_formula || all.iter().all(|word| words.is_match(word))
}

/// Whether a label, or the words round it, name something that a landing page offers and that is not the work.
pub(super) fn names_another_thing(words: &str) -> bool {
    pattern!(
        r"\b(?:purchase|buy|rent|order|subscri\w+|cart|guide\w*|instructions?|template|masthead|editorial board|advisory|flyer|brochure",
        r"|checklist|agreement|copyright|licen[cs]e|policy|terms|permissions?|reprints|citations?|cite|references|bibtex|ris|endnote",
        r"|kindle|slides?|poster|powerpoint|reviews? (?:report|history|file)|peer review|reviewer|sample|preview|first page|table of contents",
        r"|toc|front ?matter|cover|(?:full|entire|whole|complete|current|latest) issue|issue pdf|call for|media kit|catalog\w*|help|reader",
        r"|erratum|corrigendum|price list|librarian|leseprobe|inhaltsverzeichnis|extrait|sommaire)\b",
    )
    .is_match(words)
}

/// Whether a URL is of such a thing. A file named after a title may hold words like "cover", so those count
/// only in a short name that is not tied to the work.
pub(super) fn is_not_the_work(url: &Url, has_id: bool) -> bool {
    let place = plain(url);
    let sure = pattern!(
        r"purchase|getaccess|checkout|/cart|subscri|/log-?in|/sign-?in|auth(?:or)?[_-]?guide|masthead|/eab/|showcit|downloadcit|citationstyle",
        r"|first-?page|page-?one|/preview|/issue/(?:view|download)|/legal/|privacy|\{\{",
    );
    let likely = pattern!(
        r"guidelines|instructions|flyer|checklist|citation|[/_=-](?:toc|cover|sample|slides|poster|frontmatter|terms)[/._-]"
    );
    let name = place.rsplit('/').next().unwrap_or_default();
    let is_short =
        name.split(|c: char| !c.is_alphabetic()).filter(|word| word.len() > 2 && *word != "pdf").count() <= 2;
    sure.is_match(&place) || likely.is_match(&place) && is_short && !has_id
}

pub(super) fn is_supplement(label: &str, url: &Url) -> bool {
    let by_label = pattern!(
        r"suppl|suplement|supporting (?:info|material|data)|append(?:ix|ices)|additional (?:file|data|material)|source data|data ?set",
        r"|\b(?:table|figure|fig|movie|video|file|data|text)\.? s\d|\bs\d+ (?:table|fig|file|text|data)|annexe|anexo|anhang|zusatz|дополнительн|приложение|补充|附录|補足",
    );
    // A folder such as `/suppl1/` is a supplementary issue of the journal.
    let in_folder =
        pattern!(r"suppl?(?:ement(?:al|ary)?)?[_-]?(?:file|info|mat|data)|/suppl(?:ement(?:al|ary|s))?/|downloadsupp");
    by_label.is_match(label) || in_folder.is_match(&plain(url)) || fingerpost_model::is_named_as_accessory(url)
}

pub(super) fn says_figure(label: &str) -> bool {
    pattern!(r"\b(?:fig(?:ure|ura)?s?|abbildung|full[ -]size|high[ -]res\w*|larger? image|original image|table \d)\b")
        .is_match(label)
}
