package simulation

import (
	"errors"
	"math/rand/v2"
	"slices"
)

var errCrashed = errors.New("the process has crashed")

// process is one attempt at some work. Only one process runs at a time.
type process struct {
	scheduler *scheduler
	resume    chan struct{}
	// speed is how likely it is to be picked. Races need some to be far slower than others.
	speed    float64
	crashed  bool
	finished bool
}

type scheduler struct {
	*rand.Rand
	waiting []*process
	paused  chan struct{}
	// crashChance is that of each step.
	crashChance float64
}

func (s *scheduler) anySpeed() float64 { return []float64{0.002, 0.05, 1, 1}[s.IntN(4)] }

// spawn starts work, which waits for its first turn.
func (s *scheduler) spawn(work func(p *process)) *process {
	p := &process{scheduler: s, resume: make(chan struct{}), speed: s.anySpeed()}
	s.waiting = append(s.waiting, p)
	go func() {
		<-p.resume
		work(p)
		p.finished = true
		s.paused <- struct{}{}
	}()
	return p
}

// step lets one waiting process run up to its next pause.
func (s *scheduler) step() {
	total := 0.0
	for _, p := range s.waiting {
		total += p.speed
	}
	i := 0
	for pick := s.Float64() * total; i < len(s.waiting)-1 && pick >= s.waiting[i].speed; i++ {
		pick -= s.waiting[i].speed
	}
	p := s.waiting[i]
	s.waiting = slices.Delete(s.waiting, i, i+1)
	p.resume <- struct{}{}
	<-s.paused
}

// pause gives others a turn. Once it has returned an error, it always does.
func (p *process) pause() error {
	s := p.scheduler
	if !p.crashed {
		if s.IntN(4) == 0 {
			p.speed = s.anySpeed()
		}
		s.waiting = append(s.waiting, p)
		s.paused <- struct{}{}
		<-p.resume
		p.crashed = s.Float64() < s.crashChance
	}
	if p.crashed {
		return errCrashed
	}
	return nil
}

// each does n things in any order, with a pause before each, as a cluster may.
// If the process crashes, what it had sent may still land, at any time.
func (p *process) each(n int, do func(i int) error) error {
	for _, i := range p.scheduler.Perm(n) {
		if err := p.pause(); err != nil {
			if p.scheduler.IntN(2) == 0 {
				p.scheduler.spawn(func(*process) { _ = do(i) }) // Nobody is left to hear of a refusal.
			}
			return err
		}
		if err := do(i); err != nil {
			return err
		}
	}
	return nil
}
