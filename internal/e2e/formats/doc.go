// Package formats tests the whole job, through the built command, on the files
// of each bank format and provider.
package formats
