# Turns the output of 'pmusim COMMAND --help', for one command after another, into a part of the manual page.

function escaped(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    gsub(/'/, "\\(aq", text)
    return text
}

function trimmed(text) {
    gsub(/^ +| +$/, "", text)
    return text
}

# A group that an earlier command has too is only referred to.
function end_group(    group) {
    group = title "\n" body
    if (title == "" || title == "Help:") {
        # The page speaks of --help once.
    } else if (group in first_command_with) {
        printf ".PP\n.I \"%s\"\nas for\n.BR %s .\n", escaped(title), first_command_with[group]
    } else {
        printf ".PP\n.I \"%s\"\n%s", escaped(title), body
        first_command_with[group] = command
    }
    title = body = ""
}

/^pmusim [a-z-]+: / {
    end_group()
    command = substr($2, 1, length($2) - 1)
    summary = substr($0, index($0, ":") + 2)
    next
}

/^Usage: / {
    printf ".SS %s\n.B \"%s\"\n.PP\n", command, escaped(substr($0, length("Usage: ") + 1))
    print escaped(toupper(substr(summary, 1, 1)) substr(summary, 2) ".")
    next
}

/^[A-Z].*:$/ {
    end_group()
    title = $0
    next
}

/^ *$/ {
    next
}

title == "Examples:" {
    body = body ".RS\n.EX\n\\&" escaped(trimmed($0)) "\n.EE\n.RE\n"
    next
}

# An option, such as "-e [ --event ] EVENTS", and the start of its text.
/^  -/ {
    sub(/ \[ /, ", ")
    sub(/ \]/, "")
    match($0, /^  (-., )?--[^ ]+( [^ ]+)?/)
    body = body ".TP\n.B \"" escaped(trimmed(substr($0, 1, RLENGTH))) "\"\n\\&\n"
    $0 = substr($0, RLENGTH + 1)
}

# An option's text goes on one line, however the help has wrapped it.
trimmed($0) != "" {
    sub(/\n$/, body ~ /&\n$/ ? "" : " ", body)
    body = body escaped(trimmed($0)) "\n"
}

END {
    end_group()
}
