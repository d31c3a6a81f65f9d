/* Puts code that many runs never reach behind the rest. The kernel maps a program in large pieces, so when the two
   are mixed, nearly all of it becomes resident. A pattern that matches nothing does no harm. */
SECTIONS {
  .text.rare : {
    /* TLS and HTTP/2 */
    *aws_lc_sys*(.text .text.*) *(.text.*rustls* .text.*webpki* .text.*aws_lc* .text.*_ZN2h2* .text.*$h2..*)
    /* Schemas */
    *(.text.*jsonschema* .text.*referencing* .text.*fancy_regex* .text.*fraction* .text.*num_bigint* .text.*fluent_uri*
      .text.*data_encoding* .text.*schemars* .text.*json_schema* .text.*8protocol6schema*)
    /* Images */
    *(.text.*zune_* .text.*_ZN5image* .text.*$image..* .text.*image_webp* .text.*_ZN3png* .text.*_ZN3gif* .text.*weezl*
      .text.*fdeflate* .text.*miniz_oxide* .text.*moxcms*)
    /* Diffs, searches and front matter */
    *(.text.*similar* .text.*regex_* .text.*aho_corasick* .text.*_ZN6ignore* .text.*saphyr* .text.*granit_parser*)
    /* Tickets, pages and subcommands */
    *(.text.*ticket* .text.*4rang6export* .text.*pulldown_cmark* .text.*clap_complete* .text.*3cli4demo* .text.*3cli6doctor*)
    /* Sorting, diagnostics and backtraces */
    *(.text.*5slice4sort* .text.*core..fmt..Debug* .text.*annotate_snippets* .text.*addr2line* .text.*gimli* .text.*backtrace*)
  }
} INSERT AFTER .text;

SECTIONS {
  .rodata.rare : {
    *aws_lc_sys*(.rodata .rodata.*) *tree_sitter_bash*(.rodata .rodata.*) *(.rodata.*encoding_rs*)
  }
} INSERT AFTER .rodata;
