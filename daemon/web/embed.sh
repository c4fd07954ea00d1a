#!/bin/sh
# Prints the C table of assets.h for the files given.
set -eu

content_type() {
    case $1 in
    *.html) echo 'text/html; charset=utf-8' ;;
    *.css) echo 'text/css; charset=utf-8' ;;
    *.js) echo 'text/javascript; charset=utf-8' ;;
    *.svg) echo 'image/svg+xml' ;;
    *)
        echo "embed.sh: $1: no content type is known for this suffix" >&2
        return 1
        ;;
    esac
}

echo '#include "daemon/web/assets.h"'
number=0
for file; do
    number=$((number + 1))
    echo "static const unsigned char file_${number}[] = {"
    od -An -v -tu1 "$file" | sed 's/[0-9][0-9]*/&,/g'
    echo '};'
done

echo 'const struct web_asset web_assets[] = {'
number=0
for file; do
    number=$((number + 1))
    name=${file##*/}
    type=$(content_type "$name")
    echo "{ \"/${name#index.html}\", \"$type\", { (const char *)file_$number, sizeof file_$number } },"
done
echo '};'
echo 'const size_t web_asset_count = COUNT_OF(web_assets);'
