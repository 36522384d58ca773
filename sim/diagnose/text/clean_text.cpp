#include "sim/diagnose/text/clean_text.hpp"

#include <algorithm>
#include <array>
#include <iterator>
#include <utility>

#include <boost/locale/encoding_utf.hpp>

#include "host/numbers.hpp"
#include "sim/diagnose/text/scanning.hpp"

namespace pmusim::diagnose {
namespace {

using Utf8 = boost::locale::utf::utf_traits<char>;

/// This is the length beyond which an escape sequence or a time stamp is taken for ordinary text.
constexpr std::size_t longest_mark = 256;

/// Converts UTF-16 that has a byte-order mark, as PowerShell and Notepad write it, and copies other bytes.
std::string without_utf16(std::string_view bytes) {
    const bool is_big_endian = bytes.starts_with("\xfe\xff");
    if (!is_big_endian && !bytes.starts_with("\xff\xfe")) {
        return std::string(bytes);
    }
    std::u16string units;
    for (std::size_t at = 0; at + 1 < bytes.size(); at += 2) {
        units += static_cast<char16_t>(static_cast<u8>(bytes[at + (is_big_endian ? 0 : 1)]) << 8 |
                                       static_cast<u8>(bytes[at + (is_big_endian ? 1 : 0)]));
    }
    return boost::locale::conv::utf_to_utf<char>(units);
}

/// The binaries of perf and of the kernel hold all the messages that the readers look for. A serial console's
/// log has a few control characters too.
bool is_binary(std::string_view text) {
    const std::size_t controls =
        std::ranges::count_if(text, [](char letter) { return letter > '\0' && letter < '\a'; });
    return controls > 8 + text.size() / 200;
}

std::string without_quoted_printable(std::string_view text) {
    std::string result;
    while (!text.empty()) {
        if (skip(text, "=\r\n") || skip(text, "=\n")) {
            continue;
        }
        const auto code = text[0] == '=' ? parse_digits(text.substr(1, 2), 16) : std::nullopt;
        result += code ? static_cast<char>(*code) : text[0];
        text.remove_prefix(std::min<std::size_t>(code ? 3 : 1, text.size()));
    }
    return result;
}

/// Removes the rest of a terminal's escape sequence, such as a colour or a window's title.
void skip_escape_sequence(std::string_view& text) {
    const std::string_view near = text.substr(0, longest_mark);
    std::size_t last = 0;
    if (near.starts_with('[')) {
        last = near.find_first_not_of("0123456789;:?<=> ", 1);
    } else if (near.starts_with(']')) {
        last = near.find_first_of("\a\\\n");
    } else if (near.starts_with('(') || near.starts_with(')')) {
        last = 1;
    }
    text.remove_prefix(last < near.size() ? last + 1 : 0);
}

/// Removes the markup of HTML or Markdown at the start of `text`, and appends what it stands for.
bool replace_markup(std::string_view& text, std::string& result) {
    constexpr std::pair<std::string_view, std::string_view> markup[] = {
        {"&lt;", "<"},  {"&gt;", ">"}, {"&amp;", "&"}, {"&quot;", "\""}, {"&#39;", "'"},  {"&nbsp;", " "},
        {"<br>", "\n"}, {"<pre>", ""}, {"</pre>", ""}, {"<code>", ""},   {"</code>", ""}, {"<b>", ""},
        {"</b>", ""},   {"**", ""},    {"`", ""},      {"\\<", "<"},     {"\\>", ">"},    {"\\#", "#"},
        {"\\_", "_"},   {"\\[", "["},  {"\\]", "]"}};
    for (const auto& [from, to] : markup) {
        if (skip(text, from)) {
            result += to;
            return true;
        }
    }
    return false;
}

/// Takes one character. A byte that is not UTF-8 is taken for Windows-1252, in which only the space and the
/// apostrophe that separate thousands matter.
char32_t take_character(std::string_view& text) {
    const char* next = text.data();
    char32_t character = Utf8::decode(next, text.data() + text.size());
    if (!boost::locale::utf::is_valid_codepoint(character)) {
        character = text[0] == '\x92' ? U'\'' : static_cast<u8>(text[0]);
        next = text.data() + 1;
    }
    text.remove_prefix(next - text.data());
    return character;
}

void append_plain(char32_t character, std::string& result) {
    constexpr std::pair<std::u32string_view, std::string_view> look_alikes[] = {
        {U"\u00a0\u2007\u2009\u202f", " "}, {U"\u2018\u2019", "'"}, {U"\u201c\u201d", "\""},
        {U"\u2011\u2013\u2212", "-"},       {U"\u2026", "..."},     {U"\r\f\u2028", "\n"},
        {U"\u200b\u200e\u200f\ufeff", ""}};
    if (character >= U' ' && character <= U'~') {
        result += static_cast<char>(character);
        return;
    }
    for (const auto& [from, to] : look_alikes) {
        if (from.find(character) != std::u32string_view::npos) {
            result += to;
            return;
        }
    }
    if (character == U'\b' && !result.empty() && result.back() >= ' ' && result.back() <= '~') {
        result.pop_back();
    } else if (character == U'\n' || character == U'\t' || character > U'\u00a0') {
        Utf8::encode(character, std::back_inserter(result));
    }
}

/// Returns whether the letter stands for itself, and starts neither markup nor an escape sequence.
bool is_plain(char letter) {
    return letter == '\n' || (letter >= ' ' && letter <= '~' && letter != '&' && letter != '<' &&
                              letter != '*' && letter != '`' && letter != '\\' && letter != '^');
}

std::string plain_characters(std::string_view text) {
    std::string result;
    while (!text.empty()) {
        // An editor, or `cat -v`, shows the escape character as ^[.
        if (const std::size_t run = std::ranges::find_if_not(text, is_plain) - text.begin(); run > 0) {
            result += text.substr(0, run);
            text.remove_prefix(run);
        } else if (text[0] == '\x1b' || text.starts_with("^[[")) {
            text.remove_prefix(text[0] == '^' ? 2 : 1);
            skip_escape_sequence(text);
        } else if (!replace_markup(text, result)) {
            append_plain(take_character(text), result);
        }
    }
    return result;
}

/// Returns the length of the log level or time stamp that dmesg, a terminal program or a CI log has put in
/// front of the line, or 0.
std::size_t stamp_length(std::string_view line) {
    line = line.substr(0, longest_mark);
    if (line.starts_with('[') || line.starts_with('<')) {
        const std::size_t end = line.find(line[0] == '[' ? ']' : '>');
        const std::string_view stamp = line.substr(1, end - 1);
        const bool is_stamp =
            (consists_of(stamp, "0123456789.,+ TC") && std::ranges::any_of(stamp, is_digit)) ||
            (std::ranges::count(stamp, ':') >= 2 && is_digit(stamp.back()));
        return end != std::string_view::npos && is_stamp ? end + 1 : 0;
    }
    const std::string_view word = line.substr(0, line.find(' '));
    return word.ends_with('Z') && contains(word, "T") && consists_of(word, "0123456789-:.TZ") ? word.size()
                                                                                              : 0;
}

std::string_view without_prefixes(std::string_view line) {
    // syslog and journalctl put the date and the host's name in front of the kernel's lines.
    constexpr std::string_view syslog_tag = " kernel: ";
    if (const std::size_t tag = line.substr(0, longest_mark).find(syslog_tag);
        tag != std::string_view::npos && std::ranges::count(line.substr(0, tag), ':') >= 2) {
        line.remove_prefix(tag + syslog_tag.size());
    }
    for (std::size_t length = 1; length > 0; line.remove_prefix(length)) {
        line.remove_prefix(std::min(line.find_first_not_of(">| \t"), line.size()));
        length = stamp_length(line);
    }
    return line.substr(0, line.find_last_not_of(" \t") + 1);
}

}  // namespace

std::string clean_text(std::string_view bytes) {
    std::string text = without_utf16(bytes);
    if (is_binary(text)) {
        return {};
    }
    if (contains(text, "Content-Transfer-Encoding: quoted-printable")) {
        text = without_quoted_printable(text);
    }
    text = plain_characters(text);
    std::string result;
    for (Lines lines(text); lines.advance();) {
        const std::string_view line = without_prefixes(lines.line());
        std::ranges::unique_copy(line, std::back_inserter(result),
                                 [](char one, char other) { return one == ' ' && other == ' '; });
        result += line.empty() ? "" : "\n";
    }
    return result;
}

}  // namespace pmusim::diagnose
