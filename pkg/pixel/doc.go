// Package pixel turns a tracking pixel into an exposure, or says why it cannot
// count. It does no I/O.
//
// [ParseURL] finds a pixel's [Values] in a URL, however that was escaped on the
// way. A [Reader] checks them, opens the token, and returns the exposure. Every
// way in which a pixel arrives goes through [Reader.Exposure]: HTTP, the pixels
// topic, and play logs, whose values are split already.
//
// A token names no package, so the URL does, and [Signatures] keep anyone from
// moving an impression to another one. A [Tag] is such a signed URL, with an ad
// server's macros in it.
package pixel
