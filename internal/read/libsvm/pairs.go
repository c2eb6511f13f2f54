package libsvm

import (
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/read/digits"
)

// This file is the fast path. It reads the tokens that programs write, eight
// bytes at a time, and leaves every other token, valid or not, to parser.pair.

// plainPairs appends the run of ordinary index:value tokens at text[at:] to
// the open row, and returns where it ends.
func (p *parser) plainPairs(text []byte, at uint) uint {
	n := len(p.rows.Index)
	index := p.rows.Index[:cap(p.rows.Index)]
	value := p.rows.Value[:len(index)]
	least := p.nextIndex
	for {
		run, length := digits.Run(digits.Load(text, at))
		if length == 0 || text[at+length] != ':' {
			break
		}
		j := digits.Fold(run, length)
		from := at + length + 1

		if word := digits.Load(text, from); uint16(word) == '1'|' '<<8 {
			value[n] = 1
			at = from + 2
		} else {
			x, significand, end := digits.ShortFraction(text, from, word)
			if text[end] > ' ' {
				x, significand, end = digits.Decimal(text, from)
				if text[end] > ' ' {
					break
				}
			}
			if x == 0 {
				p.hasZeros = true
			}
			if significand >= block.ShortDecimalLimit {
				p.hasLongValues = true
			}
			value[n] = x
			at = end
			if text[end] == ' ' {
				at++
			}
		}
		if j < least {
			p.unsorted = true
		}
		index[n] = uint32(j)
		least = j + 1
		n++
	}
	p.rows.Index = index[:n]
	p.rows.Value = value[:n]
	p.nextIndex = least
	return at
}
