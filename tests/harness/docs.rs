//! The examples in the manual.

/// Returns the fenced blocks of `language` in the file `page`.
pub fn extract_code_blocks(page: &str, language: &str) -> Vec<String> {
    let text = crate::read_file(page);
    let fenced = text.split("```").skip(1).step_by(2);
    let blocks: Vec<String> =
        fenced.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).map(str::to_owned).collect();
    assert!(!blocks.is_empty(), "{page} has no {language} examples");
    blocks
}
