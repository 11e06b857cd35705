// Package playlog imports the impressions in a play log or an ad server's
// export: CSV, TSV or JSON Lines, plain or compressed with gzip.
//
// A file is read as lines, lines make rows, and a row becomes an exposure
// through [pixel.Reader], as a pixel does. Every line that is not empty ends in
// one of three ways: it is part of an imported row, of a refused row, which is
// reported with its cause, or it is skipped because it cannot hold an
// impression, like a title, a header or a total.
package playlog
