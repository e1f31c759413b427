# shellcheck shell=sh
# What ingest.sh and orphans.sh share.

raw_files() { find raw -type f ! -name '.*' | sort; }

# Prints each page's source, a tab, and the page. A model or an editor may put the source in quotes.
sources() {
    find wiki -name '*.md' -exec awk '
        FNR == 1 { found = 0 }
        !found && sub(/^source: */, "") {
            found = 1
            sub(/[ \r]+$/, "")
            if (/^".*"$/ || /^\047.*\047$/) $0 = substr($0, 2, length($0) - 2)
            print $0 "\t" FILENAME
        }' {} + | sort
}

named_sources() { sources | cut -f1; }
