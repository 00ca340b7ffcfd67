// Package acceptance holds no code. Its tests drive the built command through
// stories of a few days, and compare what it decides with what the manual promises.
package acceptance
