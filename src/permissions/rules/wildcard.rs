//! The patterns of rules: `*` stands for any run of characters, `/` included, and `?` for one character.

use std::str::Chars;

/// Where matching goes on after the latest `*`.
struct AfterStar<'a> {
    pattern: Chars<'a>,
    text: Chars<'a>,
}

pub(super) fn matches(pattern: &str, text: &str) -> bool {
    let mut pattern = pattern.chars();
    let mut text = text.chars();
    let mut after_star = None;
    loop {
        let wanted = pattern.next();
        if wanted == Some('*') {
            if pattern.as_str().is_empty() {
                return true;
            }
            // At first the star stands for nothing.
            after_star = Some(AfterStar {
                pattern: pattern.clone(),
                text: text.clone(),
            });
            continue;
        }
        match (wanted, text.next()) {
            (None, None) => return true,
            (Some(wanted), Some(found)) if wanted == '?' || wanted == found => continue,
            _ => {}
        }

        // After a mismatch, the latest star takes one more character and the rest is tried again.
        let Some(retry) = &mut after_star else {
            return false;
        };
        if retry.text.next().is_none() {
            return false;
        }
        pattern = retry.pattern.clone();
        text = retry.text.clone();
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn matches_the_whole_text() {
        let cases = [
            ("*", "", true),
            ("src/*", "src/a/b.rs", true),
            ("*.env", "a.env.env", true),
            ("*.env", "a.env.bak", false),
            ("a*b*c", "abxbc", true),
            ("a*b*c", "acb", false),
            ("?", "é", true),
            ("a?", "a", false),
            ("git", "git push", false),
        ];
        for (pattern, text, expected) in cases {
            assert_eq!(super::matches(pattern, text), expected, "{pattern} on {text}");
        }
    }
}
