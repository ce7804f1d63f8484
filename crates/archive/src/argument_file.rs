//! The syntax of an `@file`, as the `java` launcher's manual describes it.

/// Splits at white space. Quotes group, and within them a backslash escapes or continues the line; `#` starts a comment.
pub fn parse_argument_file(text: &str) -> Vec<String> {
    let is_blank = |character: &char| matches!(character, ' ' | '\t' | '\x0c' | '\n' | '\r');
    let mut arguments = Vec::new();
    let (mut current, mut quote) = (None::<String>, None);
    let mut characters = text.trim_start_matches('\u{feff}').chars().peekable();
    while let Some(character) = characters.next() {
        match (character, quote) {
            ('\n' | '\r', _) | (' ' | '\t' | '\x0c', None) => {
                arguments.extend(current.take());
                quote = None;
            }
            ('#', None) => {
                current = None;
                while characters.next_if(|next| !matches!(next, '\n' | '\r')).is_some() {}
            }
            ('"' | '\'', None) => {
                quote = Some(character);
                current.get_or_insert_default();
            }
            (_, Some(open)) if character == open => quote = None,
            ('\\', Some(_)) => match characters.next() {
                Some('\n' | '\r') => while characters.next_if(is_blank).is_some() {},
                escaped => current.get_or_insert_default().extend(escaped.map(|letter| match letter {
                    'n' => '\n',
                    'r' => '\r',
                    't' => '\t',
                    'f' => '\x0c',
                    other => other,
                })),
            },
            _ => current.get_or_insert_default().push(character),
        }
    }
    arguments.extend(current);
    arguments
}

#[cfg(test)]
mod tests {
    use super::parse_argument_file;

    #[test]
    fn quotes_escapes_comments_and_line_ends() {
        let text = "-cp \"a b\":'c\\\\d'\r\n# a comment\r\n\"one\\\r\n   two\" \"\" e\\f \"open\nlast";
        assert_eq!(parse_argument_file(text), ["-cp", "a b:c\\d", "onetwo", "", "e\\f", "open", "last"]);
    }
}
