// Styles the elements of report.html for print. The report's words arrive as XML data, and are never evaluated.
#let report = xml("report.xml").find(node => type(node) == dictionary and node.tag == "article")

#let (muted, rule) = (rgb("#5a6577"), 0.5pt + rgb("#d9dee7"))
#let tones = (
  suspicious: (rgb("#fde8ec"), rgb("#b3123a")),
  inconclusive: (rgb("#fdf1d6"), rgb("#835400")),
  failed: (rgb("#fdf1d6"), rgb("#835400")),
  no_traces: (rgb("#e4edfa"), rgb("#2450a8")),
)
#let tone(node) = tones.at(node.attrs.class, default: (rgb("#eef1f5"), rgb("#465062")))
// The fonts are the system's. These are named, because Typst's own fallback might take a decorative one.
#let scripts = (
  "Arabic", "Armenian", "Bengali", "Devanagari", "Ethiopic", "Georgian", "Gujarati", "Gurmukhi", "Hebrew", "Kannada",
  "Khmer", "Lao", "Malayalam", "Myanmar", "Oriya", "Sinhala", "Tamil", "Telugu", "Thai", "CJK SC", "Symbols",
)

#set document(title: report.attrs.data-title)
#set text(font: ("Noto Sans", ..scripts.map(name => "Noto Sans " + name), "DejaVu Sans"), size: 9.5pt)
#set text(fill: rgb("#17202e"), ligatures: false)
#set par(spacing: 0.95em)
#set page(
  paper: "a4",
  margin: (x: 20mm, top: 18mm, bottom: 22mm),
  footer: context text(7.5pt, muted)[#report.attrs.data-footer #h(1fr) #counter(page).display("1 / 1", both: true)],
)
#show heading: set text(weight: 600)
#show heading.where(level: 1): set text(22pt)
#show heading.where(level: 2): set text(13pt)
#show heading.where(level: 2): set block(width: 100%, above: 28pt, below: 10pt, inset: (bottom: 7pt), stroke: (bottom: rule))
#show heading.where(level: 3): set text(10pt)
#show heading.where(level: 3): set block(above: 15pt, below: 8pt)

// A word too long for its column may break anywhere. Only such words get break marks, which show in a search.
#let breakable(words) = words.replace(regex("[!-~\p{Latin}\p{Cyrillic}\p{Greek}]{41,}"), run => run.text.clusters().chunks(8).map(array.join).join("\u{200b}"))
#let elements(node) = node.children.filter(child => type(child) == dictionary)
#let fitted(picture, width, height) = context {
  let drawn = image.with(picture.attrs.src, alt: picture.attrs.alt)
  box(stroke: rule, if measure(drawn(width: width)).height > height { drawn(height: height) } else { drawn(width: width) })
}

#let typeset(node) = {
  if type(node) == str {
    return breakable(node).split(regex("[ \t\r\n]+")).map(word => if word != "" [#word]).intersperse([ ]).join()
  }
  let inner(node) = [#node.children.map(typeset).join()]
  let tag = node.tag
  if tag == "code" {
    text(font: "DejaVu Sans Mono", size: 8pt, node.children.join())
  } else if tag in ("h1", "h2", "h3") {
    heading(level: int(tag.last()), bookmarked: tag == "h2", inner(node))
  } else if tag == "header" {
    block(below: 12pt, text(8pt, rgb("#2450a8"), weight: 600, tracking: 0.4pt, upper(inner(node))))
  } else if tag == "section" {
    if "class" in node.attrs { pagebreak(weak: true) }
    inner(node)
  } else if tag == "aside" {
    let (fill, ink) = tone(node)
    show heading: set text(14pt, ink)
    block(width: 100%, above: 18pt, below: 16pt, inset: 12pt, fill: fill, stroke: (left: 3pt + ink), inner(node))
  } else if tag == "mark" {
    let (fill, ink) = tone(node)
    box(fill: fill, radius: 2pt, inset: (x: 4pt), outset: (y: 3pt), text(8.5pt, ink, weight: 600, inner(node)))
  } else if tag == "dl" {
    let cells = grid(columns: (27mm, 1fr), column-gutter: 8pt, row-gutter: 9pt, ..elements(node).map(typeset))
    block(above: 12pt, sticky: "class" in node.attrs, cells) // A file's facts stay with its picture.
  } else if tag == "table" {
    let (head, ..rows) = elements(node).map(row => elements(row).map(typeset))
    table(
      columns: node.attrs.data-columns.split().map(width => if width == "auto" { auto } else { 1fr }),
      stroke: (bottom: rule, top: none, x: none),
      inset: (left: 0pt, right: 10pt, y: 6.5pt),
      table.header(..head),
      ..rows.flatten(),
    )
  } else if tag == "ol" {
    // A finding stays with its crops, unless it is long enough to need a page of its own.
    let item(node) = block(breakable: node.children.len() > 30, { set par(spacing: 0.75em); inner(node) })
    enum(spacing: 13pt, ..elements(node).map(node => enum.item(int(node.attrs.value), item(node))))
  } else if tag == "div" {
    // Whole lines of print are legible only at the width of the text, so they stand one above the other.
    let (columns, width) = if node.attrs.class == "lines" { (1, 150mm) } else { (2, 70mm) }
    let cell(child) = {
      let (picture, caption) = elements(child)
      stack(spacing: 4pt, fitted(picture, width, if columns == 1 { 26mm } else { 45mm }), typeset(caption))
    }
    block(spacing: 8pt, grid(columns: columns, gutter: 4mm, ..elements(node).map(cell)))
  } else if tag == "data" {
    box(inset: 5pt, radius: 2pt, stroke: rule, inner(node))
  } else if tag == "figure" {
    let (..pictures, caption) = elements(node)
    block(width: 100%, above: 14pt, breakable: false, align(center, {
      stack(dir: ltr, spacing: 4mm, ..pictures.map(picture => fitted(picture, 83mm, 92mm)))
      text(8pt, muted, inner(caption))
    }))
  } else if tag == "blockquote" {
    block(inset: (left: 8pt, y: 3pt), stroke: (left: 1.5pt + rule.paint), inner(node))
  } else if tag == "p" {
    if "class" in node.attrs { block(sticky: true, par(inner(node))) } else { par(inner(node)) }
  } else if tag == "bdi" {
    // Isolated, a name written from right to left cannot pull the numbers around it out of order.
    let words = node.children.join(default: "")
    if words.contains(regex("[\u{590}-\u{8ff}\u{fb1d}-\u{fefc}]")) [\u{2068}#inner(node)\u{2069}] else { inner(node) }
  } else if tag == "br" {
    linebreak()
  } else if tag == "strong" {
    text(weight: 600, inner(node))
  } else if tag == "small" {
    text(8pt, muted, inner(node))
  } else if tag == "th" {
    text(8pt, muted, weight: 600, inner(node))
  } else if tag == "dt" {
    text(muted, inner(node))
  } else {
    assert(tag in ("article", "dd", "td"), message: "No rule typesets <" + tag + ">.")
    inner(node)
  }
}

#let all-text(node) = if type(node) == str { node } else { node.children.map(all-text).join(default: "") }

// Typst draws the same empty box for every letter that no installed font has, so such a letter is known by its size.
// DejaVu Sans Mono comes with Typst, and its box has a height that none of its letters has.
#let drawn-size(letter) = measure(text(font: "DejaVu Sans Mono", top-edge: "bounds", bottom-edge: "bounds", letter))

#context {
  let letters = all-text(report).matches(regex("[^\x00-\u{17f}]")).map(found => (found.text, true)).to-dict().keys()
  let missing = letters.filter(letter => drawn-size(letter) == drawn-size("\u{10fffd}"))
  if missing == () {
    typeset(report)
  } else {
    show regex("[" + missing.join() + "]"): it => "[U+" + upper(str(it.text.to-unicode(), base: 16)) + "]"
    typeset(report)
    par(text(8pt, muted)[
      Letters that no font on the server could print are given by their Unicode numbers. The HTML report shows them.
      To print them, install the Noto fonts there: on Debian and Ubuntu, fonts-noto-core and fonts-noto-cjk.
    ])
  }
}
