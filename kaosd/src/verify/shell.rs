//! A rough reading of shell text: enough to see which programs and files it runs. It runs nothing,
//! and errs toward seeing too much.

/// Words that come before a program's name.
const PREFIXES: [&str; 14] = [
    "if", "then", "elif", "else", "while", "until", "do", "!", "{", "time", "exec", "env", "nice",
    "timeout",
];

/// The words of each simple command, from its program on, without quotes.
pub fn commands(text: &str) -> Vec<Vec<String>> {
    let text = text.replace("\\\n", " ").replace("$(MAKE)", "make").replace(['"', '\''], "");
    let is_prefix = |word: &&str| {
        PREFIXES.contains(word) || word.contains('=') || word.starts_with(char::is_numeric)
    };
    (text.lines().filter(|line| !line.trim_start().starts_with('#')))
        .flat_map(|line| line.split([';', '&', '|', '(', ')', '`']))
        // Make's marks for a quiet or optional line.
        .map(|command| command.trim_start().trim_start_matches(['@', '-', '+']))
        .map(|command| command.split_whitespace().skip_while(is_prefix).map(String::from).collect())
        .filter(|words: &Vec<String>| !words.is_empty())
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commands_start_at_their_program() {
        let text = "# no\ncd 'a' && CI=1 timeout 5s ./t.sh \\\n -v | tee log\n\t@$(MAKE) x";
        let found: Vec<_> = commands(text).iter().map(|words| words.join(" ")).collect();
        assert_eq!(found, ["cd a", "./t.sh -v", "tee log", "make x"]);
    }
}
