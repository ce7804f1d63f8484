//! The characters of a Java identifier (JLS 3.8).

use unicode_general_category::GeneralCategory::*;
use unicode_general_category::get_general_category;

/// `Character.isJavaIdentifierStart`.
pub fn is_identifier_start(character: char) -> bool {
    match get_general_category(character) {
        UppercaseLetter | LowercaseLetter | TitlecaseLetter | ModifierLetter | OtherLetter => true,
        category => matches!(category, LetterNumber | CurrencySymbol | ConnectorPunctuation),
    }
}

/// `Character.isJavaIdentifierPart`.
pub fn is_identifier_part(character: char) -> bool {
    match get_general_category(character) {
        DecimalNumber | SpacingMark | NonspacingMark | Format => true,
        Control => !matches!(character, '\x09'..='\x0d' | '\x1c'..='\x1f'),
        _ => is_identifier_start(character),
    }
}

/// Whether a word is made as an identifier is. It may be a keyword.
pub fn is_identifier(word: &str) -> bool {
    word.starts_with(is_identifier_start) && word.chars().all(is_identifier_part)
}
