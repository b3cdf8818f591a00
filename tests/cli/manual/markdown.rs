//! Extracts code blocks and renderbench commands from Markdown.

/// Returns the content of each fenced code block in one of `languages`.
pub fn extract_code_blocks<'a>(page: &'a str, languages: &[&str]) -> Vec<&'a str> {
    let fenced_blocks = page.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'));
    fenced_blocks
        .filter(|(language, _)| languages.contains(&language.trim()))
        .map(|(_, content)| content)
        .collect()
}

/// Returns the arguments of each renderbench invocation in the shell `script`.
pub fn extract_commands(script: &str) -> Vec<Vec<String>> {
    // `{}` is the replacement string of GNU parallel.
    let script = script.replace("\\\n", " ").replace("{}", "1");
    let parse_line = |line: &str| {
        let tokens = shlex::split(line).unwrap_or_else(|| panic!("unterminated quote in: {line}"));
        let is_separator =
            |token: &String| ["&&", "||", "|", ";", ">", ">>", ":::"].contains(&token.as_str());
        tokens.split(is_separator).filter_map(extract_arguments).collect::<Vec<_>>()
    };
    script
        .lines()
        .filter(|line| line.contains("renderbench") || line.contains("cargo run"))
        .flat_map(parse_line)
        .collect()
}

/// Returns the invocations in the code spans of `page`, except bare command names and those with a PLACEHOLDER.
pub fn extract_inline_commands(page: &str) -> Vec<Vec<String>> {
    let spans = page.split("```").step_by(2).flat_map(|prose| prose.split('`').skip(1).step_by(2));
    let is_placeholder = |token: &String| {
        token.contains(['[', '…'])
            || token.as_bytes().windows(2).any(|pair| pair.iter().all(u8::is_ascii_uppercase))
    };
    let invocations = spans.flat_map(|span| extract_commands(&span.replace('\n', " ")));
    invocations.filter(|tokens| tokens.len() > 1 && !tokens.iter().any(is_placeholder)).collect()
}

/// Returns the arguments that `command` passes to renderbench, or `None` if it runs another program.
fn extract_arguments(command: &[String]) -> Option<Vec<String>> {
    let is_prefix =
        |token: &&str| ["$", "parallel"].contains(token) || token.starts_with('-') || token.contains('=');
    let tokens: Vec<_> = command.iter().map(String::as_str).skip_while(is_prefix).collect();
    let arguments = match &tokens[..] {
        ["cargo", "run", "--release"] => &[],
        ["cargo", "run", "--release", "--", arguments @ ..] => arguments,
        [program, arguments @ ..] if program.rsplit('/').next() == Some("renderbench") => arguments,
        _ => return None,
    };
    Some(arguments.iter().map(|&token| token.into()).collect())
}
