// Package story holds one test of the whole product, from a shopper's click to
// the refund, judged by the books of a bank that is made to misbehave.
package story
