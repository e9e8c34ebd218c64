# Reshapes Markdown pages for a manual page. A table does not fit a terminal's 80 columns, so each
# row becomes an entry: the first cell is its term, the last its text, the rest follow by name.

function split_row(row, cells,    count, i) {
    gsub(/\\\|/, "\001", row)
    sub(/^\| */, "", row)
    sub(/ *\| *$/, "", row)
    count = split(row, cells, / *\| */)
    for (i = 1; i <= count; i++)
        gsub(/\001/, "|", cells[i])
    return count
}

function sentence(text) {
    return text == "" || text ~ /[.:?]$/ ? text : text "."
}

function print_entry(row,    cells, i, text) {
    split_row(row, cells)
    if (cells[1] != "")
        term = cells[1]
    text = cells[columns]
    for (i = 2; i < columns; i++)
        if (cells[i] == "required")
            text = (text == "" ? "" : sentence(text) " ") "Required."
        else if (cells[i] != "")
            text = (text == "" ? "" : sentence(text) " ") \
                   (headers[i] == "" ? "" : headers[i] ": ") sentence(cells[i])
    if (columns == 2 && text ~ /^[0-9]+(;|$)/)
        text = headers[2] " " text
    printf "\n%s\n%s", term, text == "" ? "" : ": " text "\n"
}

# Links to other pages lead nowhere in a terminal: keep their text.
function unlink(text,    label) {
    while (match(text, /\[[^]]+\]\([^):]+\)/)) {
        label = substr(text, RSTART + 1, RLENGTH - 1)
        sub(/\]\(.*/, "", label)
        text = substr(text, 1, RSTART - 1) label substr(text, RSTART + RLENGTH)
    }
    return text
}

/^```/ { in_code = !in_code }
in_code || /^```/ { print; next }
{ $0 = unlink($0) }
!/^\|/ { columns = 0 }

# lowdown sees a list only after a blank line.
/^$/ { in_list = 0 }
/^(-|[0-9]+\.) / && !in_list++ { print "" }

# A manual page has two levels of heading, so the first page's move up by one.
NR == 1 { print "\n# DESCRIPTION"; next }
NR == FNR && /^##/ { $0 = substr($0, 2) }
/^# [^[]/ { $0 = toupper($0) }
/^#/ { print "\n" $0; next }
/^\|/ && !columns { columns = split_row($0, headers); next }
/^\|[-:| ]+$/ { next }
/^\|/ { print_entry($0); next }
{ print }
