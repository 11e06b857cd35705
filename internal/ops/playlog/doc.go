// Package playlog imports the impressions in a play log, an ad server's
// export or an access log: CSV, TSV, JSON Lines or a web server's own format,
// plain or compressed with gzip.
//
// A file is read as lines, lines make rows, and a row becomes an exposure
// through [pixel.Reader], as a pixel does. Every line that is not empty ends in
// one of four ways: it is part of an imported row; of a refused row, which is
// reported with its cause; of a row that is left out, like a click; or it is skipped because it cannot hold an
// impression, like a title, a header or a total.
package playlog
