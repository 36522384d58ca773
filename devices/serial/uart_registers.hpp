#pragma once

#include "base/bits.hpp"

/// Defines the registers and fields of ARM's PL011.
namespace pmusim::pl011 {

inline constexpr u32 peripheral_id = 0x00141011;

inline constexpr u32 UARTDR = 0x00;
inline constexpr u32 UARTFR = 0x18;
inline constexpr u32 UARTIBRD = 0x24;
inline constexpr u32 UARTFBRD = 0x28;
inline constexpr u32 UARTLCR_H = 0x2c;
inline constexpr u32 UARTCR = 0x30;
inline constexpr u32 UARTIFLS = 0x34;
inline constexpr u32 UARTIMSC = 0x38;
inline constexpr u32 UARTRIS = 0x3c;
inline constexpr u32 UARTMIS = 0x40;
inline constexpr u32 UARTICR = 0x44;

inline constexpr u32 FR_CTS = bit(0);
inline constexpr u32 FR_DSR = bit(1);
inline constexpr u32 FR_DCD = bit(2);
inline constexpr u32 FR_RXFE = bit(4);
inline constexpr u32 FR_TXFE = bit(7);
inline constexpr u32 CR_TXE = bit(8);
inline constexpr u32 CR_RXE = bit(9);
inline constexpr u32 IFLS_HALF_FULL = 0x12;

// These bits are the same in UARTIMSC, UARTRIS, UARTMIS and UARTICR.
inline constexpr u32 INT_RX = bit(4);
inline constexpr u32 INT_TX = bit(5);
inline constexpr u32 INT_RX_TIMEOUT = bit(6);
inline constexpr u32 INT_ALL = low_mask(11);

}  // namespace pmusim::pl011

/// Defines the registers and fields of a 16550 whose registers are a word apart, with the OMAP's additions.
namespace pmusim::uart16550 {

inline constexpr u32 window_size = 0x1000;

inline constexpr u32 RHR = 0x00;  // THR when written; DLL under LCR_DLAB
inline constexpr u32 IER = 0x04;  // DLH under LCR_DLAB
inline constexpr u32 IIR = 0x08;  // FCR when written
inline constexpr u32 LCR = 0x0c;
inline constexpr u32 MCR = 0x10;
inline constexpr u32 LSR = 0x14;
inline constexpr u32 MSR = 0x18;
inline constexpr u32 SPR = 0x1c;
inline constexpr u32 MDR1 = 0x20;
inline constexpr u32 SYSS = 0x58;

inline constexpr u32 IER_RHR = bit(0);
inline constexpr u32 IER_THR = bit(1);
inline constexpr u32 IER_ALL = low_mask(4);
inline constexpr u32 IIR_NONE = 0x01;
inline constexpr u32 IIR_THR = 0x02;
inline constexpr u32 IIR_RHR = 0x04;
inline constexpr u32 IIR_FIFOS = 0xc0;
inline constexpr u32 FCR_FIFO_EN = bit(0);
inline constexpr u32 LCR_DLAB = bit(7);
inline constexpr u32 LSR_DR = bit(0);
inline constexpr u32 LSR_THRE = bit(5);
inline constexpr u32 LSR_TEMT = bit(6);
inline constexpr u32 MSR_CTS = bit(4);
inline constexpr u32 MSR_DSR = bit(5);
inline constexpr u32 MSR_DCD = bit(7);
inline constexpr u32 SYSS_RESETDONE = bit(0);

}  // namespace pmusim::uart16550
